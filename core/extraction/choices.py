"""The choices that a request makes: not what is asked for, but how. English and French."""

import re
from dataclasses import dataclass, field

from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold


def _set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Verbs that make something, so that "in X" is a medium rather than a place.
_MAKING = _set("""
write rewrite implement code build refactor port convert translate generate scaffold format render export draw
plot chart test tests ecris ecrire ecrivez reecris redige rediger redigez implemente convertis traduis
traduire genere generer
""")
VERBS = _MAKING | _set("""
add answer book buy calculate check compare compose cook create deploy describe design do draft draw edit
explain fetch find fix get give install keep list make order outline pick plan plot prepare present print
produce propose provide put recommend reply reserve respond return review run schedule search send set show
suggest summarise summarize tell test update use help achete affiche ajoute calcule cherche commande corrige
cree creer creez donne donner donnez explique expliquer expliquez fais faire faites liste montre planifie
presente proposer proposez recommande reponds repondez reserver reservez resume resumer suggere teste trouve
trouver trouvez utilise utiliser utilisez
""")
# Words that name a manner wherever they stand.
_OPTIONS = _set("""
brief briefly casual cheap cheapest concise concisely detailed formal informal friendly minimal nonstop quiet
refundable short shorter simple strict strictly typed vegan vegetarian halal kosher keto organic spicy mild
decaf step-by-step async bref breve brievement court courte detaille detaillee formel vegetarien vegetarienne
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
_NOT = _set("not t never pas instead")
_LEADS = _NEGATIONS | _set("in into en with avec using use via utilise utilisez utilisant as forme format by")
_KNOWN = _OPTIONS | _SLOTS | _MEDIA
_CUES = _LEADS | _KNOWN
_NO_CHOICE = _set(
    "problem worries rush idea matter longer doubt clue friends people someone others production"
)
_SHORT_FORMS = {"TS": "TypeScript", "JS": "JavaScript"}
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\w))+")
_TELLING = re.compile(
    r"\W*(?:(?:yeah|yes|wow|oh|well|so|and|but|also|yesterday|last \w+),? )?"
    r"(?:i|we|you|he|she|it|they|my|our|your|that|this|there|the|je|j|nous|il|elle|on|mon|ma|mes|c)\b"
)
_ORDER = re.compile(r"\W*(?:[a-z]+(?<!ing)(?<!ed)(?<!s) (?:me|the|an?|this|these|my)|don.t \w+|never \w+)\b")
_ASKING = re.compile(
    r"\b(?:(?:can|could|would|will) you|please|pls|how (?:do|can|would|should) i|(?:can|could) i (?:get|have)"
    r"|(?:i|we)(?: need| want|'d like| would like)(?! to\b)|looking for"
    r"|(?:peux|pourrais)-tu|(?:pouvez|pourriez)-vous"
    r"|tu peux|je (?:veux|voudrais|cherche)|j'(?:aimerais|ai besoin)|il me faut|stp|svp|s'il (?:te|vous) pla)"
)
_TOKEN = re.compile(r"\w+(?:(?:-(?!moi|nous|le\b|la\b)|\.(?=js))\w+)*[+#]*|[,.;:!?()\n]")
_QUOTED = re.compile(r'```.*?(?:```|$)|"[^"]*"|“[^”]*”|«[^»]*»|\[[^][\n]*\]', re.DOTALL)
_FREE = re.compile(r"(\w+)[- ]free\b(?<!feel free)", re.IGNORECASE)
_LIGHT = re.compile(r"(?:low|high)-\w+|\w+-friendly")


@dataclass(frozen=True, slots=True)
class Choice:
    words: tuple[str, ...]  # as they were written
    refused: bool = False  # "without nuts"
    article: str = field(default="", compare=False)


def find_choices(text: str) -> list[Choice]:
    """The choices in the order they are made. A sentence that only tells something makes none."""
    text = _QUOTED.sub(".", text[:20_000]).replace("’", "'")
    if len(text) > 400:  # a request stands before or after what is pasted
        text = f"{text[:250]}.{text[-150:]}"
    found: list[Choice] = []
    making = False
    for sentence in _SENTENCE.findall(text):
        plain = fold(sentence)
        if _TELLING.match(plain) and not _ASKING.search(plain):
            continue
        written = _TOKEN.findall(_FREE.sub(r"without \1,", sentence) if "free" in plain else sentence)
        written = [_SHORT_FORMS.get(token, token) for token in written]
        tokens = [fold(token) for token in written]
        making = making or not _MAKING.isdisjoint(tokens)
        asks = not VERBS.isdisjoint(tokens[:3]) or bool(_ORDER.match(plain) or _ASKING.search(plain))
        found += _in_sentence(tokens, written, asks, making)
    return list(dict.fromkeys(found))


def _in_sentence(tokens: list[str], written: list[str], asks: bool, making: bool) -> list[Choice]:
    """Known manners count in any question or fragment; other words only where the sentence `asks`."""
    found, end = [], 0
    asks_or_short = asks or len(tokens) <= 5
    for index, token in enumerate(tokens):
        if index < end or not (token in _CUES or "-" in token):
            continue
        before = tokens[max(0, index - 3) : index]
        start = index
        if token in _LEADS:
            start += 1
            while start < len(tokens) and tokens[start] in _ARTICLES:
                start += 1
            phrase = tokens[start : _phrase_end(tokens, start)]
            if not phrase or "help" in before[-2:]:
                continue
            known = _KNOWN if asks_or_short else _OPTIONS | _MEDIA
            if known.isdisjoint(phrase) and not (asks and _is_manner(token, before, written[start], making)):
                continue
            end = start + len(phrase)
        elif (
            asks_or_short
            and token in _SLOTS
            and before
            and _is_content(before[-1])
            and before[-1] not in VERBS
        ):
            start, end = index - 1, index + 1
        elif token in _OPTIONS or _LIGHT.fullmatch(token) or (token in _MEDIA and _stands_out(tokens, index)):
            if before[-1:] in (["the"], ["my"], ["your"]):
                continue
            end = index + 1
            while end < len(tokens) and tokens[end] in _KNOWN:
                end += 1
        else:
            continue
        refused = token in _NEGATIONS or not _NOT.isdisjoint(before[-2:])
        article = tokens[start - 1] if start and tokens[start - 1] in ("a", "an", "un", "une") else ""
        countable = tokens[start] not in _OPTIONS or tokens[end - 1] in _SLOTS
        found.append(Choice(tuple(written[start:end]), refused, article if countable else ""))
    return found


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
    aside = before in (",", "(", ":") and after in (",", ")", "please", "only") and len(tokens) > 1
    return tokens[index] not in VERBS and (aside or after in _OPTIONS)


def _is_manner(lead: str, before: list[str], word: str, making: bool) -> bool:
    """Whether an unknown word after `lead` is a tool or an ingredient, rather than a place or a person."""
    if word[0].isdigit() or (word.endswith("ing") and word.islower()) or word.lower() in _NO_CHOICE:
        return False
    if lead in ("in", "into", "en"):
        return making
    if lead in ("with", "avec", "as"):
        return bool(before) and _COMPANY.isdisjoint(before) and (making or word.islower())
    return lead != "by" and (lead != "use" or "to" not in before)
