"""The choices that a request makes: not what is asked for, but how. English and French."""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold


def _set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Verbs that make something, so that "in X" is a medium rather than a place.
_MAKING = _set("""
write rewrite implement code build refactor port convert translate generate scaffold format render export
ecris ecrire ecrivez reecris redige rediger redigez implemente convertis traduis traduire genere generer
""")
VERBS = _MAKING | _set("""
add answer book buy calculate check compare compose cook create deploy describe design do draft draw edit
explain fetch find fix get give install keep list make order outline pick plan plot prepare present print
produce propose provide put recommend reply reserve respond return review run schedule search send set show
suggest summarise summarize tell test update use help
achete affiche ajoute calcule cherche commande corrige cree creer creez donne donner donnez explique expliquer
expliquez fais faire faites liste montre planifie presente proposer proposez recommande reponds repondez
reserver reservez resume resumer suggere teste trouve trouver trouvez utilise utiliser utilisez
""")
# Words that name a manner wherever they stand.
_OPTIONS = _set("""
brief briefly casual cheap cheapest concise concisely detailed formal informal friendly minimal nonstop quiet
refundable short shorter simple strict typed vegan vegetarian halal kosher keto organic spicy mild decaf
step-by-step async bref breve brievement court courte detaille detaillee formel vegetarien vegetarienne
vegane vegetalien bio epice aisle hublot couloir
""")
# Nouns whose modifier is the choice: "window seat", "oat milk".
_SLOTS = _set("seat class mode style format tone theme units milk floor syntax notation classe ton")
_MEDIA = _set("""
english french spanish german italian portuguese dutch polish russian chinese japanese korean arabic hindi
anglais francais espagnol allemand italien python typescript javascript rust go java kotlin swift ruby php c++
c# sql bash markdown json yaml csv html latex pdf metric imperial celsius fahrenheit euros dollars grams
kilometres kilometers miles grammes bullet bullets points table tableau list liste checklist steps prose
economy business detail sentence sentences words paragraph paragraphs train
""")
FILLER = _set("""
please thanks pls again always also now today tomorrow tonight usual time one ones thing things something
anything mind general case order advance fact total instead rather need want like new next last way enabled
stp svp merci plait toujours aujourd hui demain veux voudrais besoin faut cas us let using via without yeah
well really good great nice could would hey hi ok okay bonjour salut possible hurry delay
""")
_TIMES = _set("""
january february march april may june july august september october november december spring summer autumn
winter monday tuesday wednesday thursday friday saturday sunday morning evening minutes hours days weeks
janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre ete hiver retard
""")
# "With" after these names a companion or a subject, and "as" a role.
_COMPANY = _set("""
help wrong problem issue trouble deal meeting call lunch dinner appointment interview chat talk share date
conversation act such same start up going happens rendez-vous reunion appel dejeuner diner probleme aide
""")
_ARTICLES = _set("a an some any un une du des de d")
_NEGATIONS = _set("without no avoid sans skip")
_ENDS = ENGLISH | FRENCH | FILLER | _NEGATIONS | _TIMES
_ASKING = re.compile(
    r"\b(?:(?:can|could|would|will) you|please|pls|how (?:do|can|would|should) i|(?:can|could) i (?:get|have)"
    r"|i(?: need| want|'d like| would like)(?! to\b)|looking for|what.s the"
    r"|(?:peux|pourrais)-tu|(?:pouvez|pourriez)-vous"
    r"|tu peux|je (?:veux|voudrais|cherche)|j'(?:aimerais|ai besoin)|il me faut|stp|svp|s'il (?:te|vous) pla)"
)
_OPENING = re.compile(
    r"(?:^|[.!?:,\n] *)(?:(?:now|also|and|then|just|ok|let's|don.t|never|maintenant) )?"
    r"([a-z]+)\b(?! (?:is|was|it out)\b)"
)
_TOKEN = re.compile(r"\w+(?:(?:-(?!moi|nous|le\b|la\b)|\.(?=js))\w+)*[+#]*|[,.;:!?()\n]")
_QUOTED = re.compile(r'```.*?(?:```|$)|"[^"]*"|“[^”]*”|«[^»]*»', re.DOTALL)
_FREE = re.compile(r"(\w+)[- ]free\b(?<!feel free)", re.IGNORECASE)
_LIGHT = re.compile(r"(?:low|high)-\w+|\w+-friendly")


@dataclass(frozen=True, slots=True)
class Choice:
    words: tuple[str, ...]  # as they were written
    refused: bool = False  # "without nuts"


def find_choices(text: str) -> list[Choice]:
    """The choices in the order they are made; none unless the text asks for something."""
    if len(text) > 400:  # a request stands before or after what is pasted
        text = _QUOTED.sub(".", text[:20_000])
        text = f"{text[:250]}.{text[-150:]}" if len(text) > 400 else text
    text = _QUOTED.sub(".", text).replace("’", "'")
    plain = fold(text)
    openings = _OPENING.findall(plain)
    if VERBS.isdisjoint(openings) and not _ASKING.search(plain):
        return []
    written = _TOKEN.findall(_FREE.sub(r"without \1,", text) if "free" in plain else text)
    tokens = [fold(token) for token in written]
    found: list[Choice] = []
    asking, making, start = False, False, 0
    for end, token in enumerate([*tokens, "."]):
        if token not in ".!?\n":
            continue
        sentence = tokens[start:end]
        line = " ".join(sentence).replace(" ,", ",").replace("i d ", "i'd ").replace("j a", "j'a")
        asks = bool(_ASKING.search(line)) or not VERBS.isdisjoint(_OPENING.findall(line))
        asking, making = asking or asks, making or not _MAKING.isdisjoint(sentence)
        if asks or (asking and len(sentence) <= 5 and "i" not in sentence):  # "Strict mode, as usual."
            found += _in_sentence(sentence, written[start:end], making)
        start = end + 1
    return list(dict.fromkeys(found))


def _in_sentence(tokens: list[str], written: list[str], making: bool) -> list[Choice]:
    found, index = [], 0
    while index < len(tokens):
        token = tokens[index]
        before = tokens[max(0, index - 3) : index]
        start = index + 1
        refused = token in _NEGATIONS or not {"not", "t", "never", "pas", "instead"}.isdisjoint(before[-2:])
        if token in _LEADS:
            while start < len(tokens) and tokens[start] in _ARTICLES:
                start += 1
            end = _phrase_end(tokens, start)
            if end > start and _is_manner(token, before, tokens[start:end], written[start], making):
                found.append(Choice(tuple(written[start:end]), refused))
                index = end
                continue
        elif token in _SLOTS and before and _is_content(before[-1]) and before[-1] not in VERBS:
            found.append(Choice((written[index - 1], written[index]), refused))
        elif token in _OPTIONS or ("-" in token and _LIGHT.fullmatch(token)):
            following = tokens[index + 1] if index + 1 < len(tokens) else ""
            if following not in _SLOTS and {"the", "my", "is", "s"}.isdisjoint(before[-1:]):
                end = index + (2 if following in _MEDIA else 1)
                found.append(Choice(tuple(written[index:end]), refused))
                index = end - 1
        elif token in _MEDIA and _stands_out(tokens, index):
            end = _phrase_end(tokens, index)
            found.append(Choice(tuple(written[index:end]), refused))
            index = end - 1
        index += 1
    return [choice for choice in found if choice.words]


_LEADS = _NEGATIONS | _set("in into en with avec using use via utilise utilisez utilisant as forme format by")


def _phrase_end(tokens: list[str], start: int) -> int:
    end = start
    while end < min(len(tokens), start + 3) and _is_content(tokens[end]):
        end += 1
    return end


def _is_content(token: str) -> bool:
    return token[0].isalnum() and (token not in _ENDS or token == "ton")


def _stands_out(tokens: list[str], index: int) -> bool:
    """A medium named as an aside (", TypeScript please") or as the thing wanted ("give me a table of")."""
    before = tokens[index - 1] if index else ","
    after = tokens[index + 1] if index + 1 < len(tokens) else ","
    if tokens[index] in ("table", "tableau", "bullet", "checklist"):
        return before in ("a", "un", "me", ",") and after not in ("for", "at", "pour")
    return (
        before in ",(:" and tokens[index] not in VERBS and (after in _OPTIONS or after in ", ) please only")
    )


def _is_manner(lead: str, before: list[str], phrase: list[str], first: str, making: bool) -> bool:
    if any(word in _MEDIA or word in _OPTIONS or word in _SLOTS for word in phrase):
        return "help" not in before and not (lead == "by" and phrase != ["train"])
    if phrase[0][0].isdigit() or (phrase[0].endswith("ing") and first.islower()) or lead == "by":
        return False
    if lead in ("in", "into", "en"):
        return making
    if lead in ("with", "avec", "as"):
        return (
            bool(before)
            and _COMPANY.isdisjoint(before)
            and (making or first.islower() or "test" in str(before))
        )
    if lead == "no":
        return phrase[0] not in ("problem", "worries", "rush", "idea", "matter", "longer", "doubt", "clue")
    return lead != "use" or "to" not in before
