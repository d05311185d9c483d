"""French clauses: who is spoken of, and what is said of them."""

import re
from dataclasses import replace

from langgraph_souvenir.core.extraction.rules.french.words import ADVERB, HABITUAL, KIN, PROJECT
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Tense, any_of, plain

_SPEAKER = re.compile(r"(?:moi,? )?(?:je |j'|j (?=[aehu])|(?P<plural>nous |on ))")
_OWNER = r"(?:mon|ma|mes|notre|nos)"
_RELATIVE = re.compile(
    rf"{_OWNER} (?:(?:petite?|grande?|meilleure?|nouve(?:au|l|lle)) )?(?P<kin>{KIN}s?)(?![\w-])"
)
MENTIONED_RELATIVE = re.compile(rf"\b(?:{_OWNER}|une?) (?P<kin>{KIN})\b")
_NAME = re.compile(r",? ([A-ZÀ-Ý][\w-]+),?(?= )")
_LINK = r"(?:,? c'est|,? ce sont| (?:est|sont|s'appelle|utilise|tourne|commence|expire|a lieu|n'utilise)\b)"
_THING = re.compile(
    rf"(?:{_OWNER} (?P<own>(?:[\w'-]+ ){{0,3}}?[\w-]+)"
    rf"|(?:le |la |l'|ce |cette )(?P<shared>{PROJECT}(?: [\w-]+)?))(?={_LINK})"
)
_WRITTEN = re.compile(r"[Ll]['’]utilisat(?:eur|rice) |(?P<name>[A-ZÀ-Ý][\w-]+) (?=[a-zé])")
_AUXILIARY = {"be": "suis est sommes sont", "have": "ai a avons ont", "go": "vais va allons vont"}
_VERBS = {form: verb for verb, forms in _AUXILIARY.items() for form in forms.split()}
_HEAD = re.compile(
    r"(?P<ne>ne |n')?(?P<self>me |m'|se |s'|nous )?(?P<object>(?:te|vous|lui|le|la|les|en|y) "
    r"|[tl]')?(?P<verb>[a-z]+)"
    rf"(?P<after>(?: (?:{ADVERB}|pas|jamais|plus(?! d[e'] ?\d)|que(?= ))(?![\w']))*)"
)
_PARTICIPLE = re.compile(
    r" (?!(?:de|une|le|ce|chez)\b)(?:[a-zà-ÿ]{2,}é|né|fini|choisi|pris|mis|fait|eu|été|vendu|perdu|obtenu"
    r"|reçu|vu|lu|écrit"
    r"|grandi|vécu|devenu|parti|rejoint|ouvert|couru|appris|réussi|dit|compris"
    r"|demenage|achete|quitte|arrete|commence|decide|adopte|signe|passe|ne)e?s?\b",
    re.IGNORECASE,
)
_MOVES = re.compile(r" (?:ne|passe|alle|devenu|parti|arrive|rentre|revenu|reste|entre|tombe)e?s?\b")
_NOT_NOW = re.compile(r"\w+(?:ais|ait|ions|aient)")  # the imperfect and the conditional
_HABITUAL = re.compile(HABITUAL)


def parse(text: str) -> Clause | None:
    bare = plain(text)
    if match := _SPEAKER.match(bare):
        clause = _said_of(text[match.end() :])
        return clause and replace(clause, plural=bool(match["plural"]))
    if match := _RELATIVE.match(bare):
        name = _NAME.match(text, match.end())
        if clause := _said_of(text[(name or match).end() :]):
            subject = f"{match['kin']} {plain(name[1]) if name else ''}".strip()
            return replace(clause, subject=subject, about="person")
    if (match := _THING.match(bare)) and (clause := _said_of(text[match.end() :])):
        return replace(
            clause, predicate=f"{match['own'] or match['shared']}: {clause.predicate}", about="thing"
        )
    return None


def parse_written(text: str) -> Clause | None:
    if clause := parse(text):
        return clause
    match = _WRITTEN.match(text)
    if (
        match
        and (clause := _said_of(text[match.end() :]))
        and not re.match(r"(?:a|au|en|l[ea]s?|d[eu]s?|chez) ", plain(text[match.end() :]))
    ):
        return replace(clause, subject=plain(match["name"] or ""))
    return _said_of(text)


def _said_of(text: str) -> Clause | None:
    """Reads what follows a subject. The verb comes out in the first person, or as "be" or "have"."""
    text = re.sub(r"^,? ?(?:c['’]|ce )?", "", text)
    head = _HEAD.match(plain(text))
    if not head or head["object"]:
        return None
    verb, rest, after = head["verb"], text[head.end() :], head["after"].split()
    negated = not {"pas", "jamais"}.isdisjoint(after) or (
        "plus" in after and bool(head["ne"] or len(after) == 1)
    )
    if "que" in after and not head["ne"]:
        rest = f" que{rest}"
    habitual = bool(_HABITUAL.search(head["after"])) or "jamais" in after
    tense: Tense = "present"
    kind = _VERBS.get(verb)
    if _PARTICIPLE.match(rest) and (
        kind == "have" or (kind == "be" and (head["self"] or _MOVES.match(plain(rest))))
    ):
        verb, tense = "", "past"
    elif verb in ("viens", "vient") and (age := re.match(r" d['’]avoir(?= \d+ ans)", rest)):
        verb, rest = "have", rest[age.end() :]
    elif verb in ("viens", "vient", "venons") and (
        just := re.match(r" d(?:e |['’])([a-zà-ÿ]+)(er|ir|re)\b", rest)
    ):
        verb, tense, rest = just[1] + {"er": "é", "ir": "i", "re": "u"}[just[2]], "past", rest[just.end() :]
    elif kind == "go" and re.match(r" (?:[a-zà-ÿ]+(?:er|ir|re)\b|me |m['’])", rest):
        verb, tense = "", "future"
    elif re.fullmatch(r"\w{2,}(?:erai|irai|drai|erons|era)", verb) and not verb.startswith(
        ("prefer", "esper")
    ):
        tense = "future"
    elif _NOT_NOW.fullmatch(verb) and verb not in ("fais", "fait", "vais", "hais", "sais", "connais"):
        return None
    else:
        verb = kind or re.sub(r"(?<=\w{3})(?:e?ons|ent)$", "e", verb)
        verb = f"me {verb}" if head["self"] else verb
    return Clause(f"{verb}{rest}".strip(), tense=tense, negated=negated, habitual=habitual)


_CARRIED = re.compile(
    r",? (?:et|mais) (?P<verb>(?:ne |n')?"
    + any_of("""
    ai a suis est habite vis travaille bosse prefere aime adore deteste evite parle utilise conduis
""")
    + r" (?!la\b))"
)
_SUBJECT = re.compile(rf"(?P<i>je |j')|on |{_RELATIVE.pattern} ")


def carry_subject(first: str, rest: str) -> str | None:
    subject, match = _SUBJECT.match(plain(first)), _CARRIED.match(plain(rest))
    if not subject or not match or match["verb"] == "a ":
        return None
    pronoun = ("j'" if match["verb"][0] in "aehu" else "je ") if subject["i"] else first[: subject.end()]
    return pronoun + rest[match.start("verb") :]
