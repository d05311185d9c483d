"""How two facts from one speaker stand to each other. In doubt, neither is retired."""

import re
from dataclasses import replace
from typing import Literal

from langgraph_souvenir.core.extraction import deaths
from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.exclusions import exclude_each_other
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.rules.grammar import any_of, word_set
from langgraph_souvenir.core.extraction.rules.names import ONE_OF_A_KIND, REGIONS, RELATIVES
from langgraph_souvenir.core.records import Claim, Record
from langgraph_souvenir.core.text.terms import fold, stem, words

Verdict = Literal["same", "replaces", "contradicts", "unrelated"]
_Fact = Candidate | Record

_LONGEST = 4_000  # longer texts are the same only if they are identical
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|dont|cant|doesnt|pas|jamais|ne)\b|n't\b|\bn'")
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu)['’](?=\w)|(?:n['’]t|['’](?:s|m|re|ve))\b", re.IGNORECASE)
_SYMBOLS = str.maketrans({"+": "plus", "#": "sharp", "$": "usd", "€": "eur", "£": "gbp", "%": "pct"})
# Far fewer than the stop words: "before", "without" or "son" make another fact.
_UNTELLING = word_set("""
    a an the i my we our user is am are be do does have has of in at on and that any really actually still
    just currently absolutely definitely totally truly strongly honestly always anymore now again please too
    also very much not no never dont cant doesnt je mon ma mes le la les un une des du de au aux en et est
    suis ai que ne pas jamais utilisateur utilisatrice vraiment beaucoup toujours maintenant actuellement
    aussi
""")
# The words that frames put after a value: "34 years old", "a nut allergy".
_FRAMING = word_set("allergi intoler year old an fan lover what prefer")
# How often and how much: "I quit smoking" also ends "I smoke every day".
_FREQUENCY = re.compile(
    r"\b(?:(?:every|each|tous les|toutes les|chaque) \w+|on (?:\w+days|weekends)|daily|regularly|often"
    r"|sometimes"
    r"|(?:\w+ ){1,2}(?:a|per|par) (?:day|week|month|jour|semaine|mois)|occasionally|souvent|regulierement)\b"
)
_DISPLACED = re.compile(
    r"\b(?:instead of|rather than|(?:replaced|swapped|traded(?: in)?) my"
    r"|(?:switched|migrated|moved|upgraded)(?: \w+){0,3} from|over|, not"
    r"|au lieu d[eu']|plutot qu[e']|(?:passee?s?|migre) d[eu'])\s?"
    r"(?P<old>[^,.;]{1,60}?)(?= to | with | in for | for an? | a | vers | now\b| from now|[,.;!]|$)"
)
_ANOTHER_CLAUSE = re.compile(
    r";|\b(?:and|but|et|mais) (?:\w+ly |much )?(?:i|je|j|\w*prefere?s?|avoids?|only)\b"
)
_ALONGSIDE = any_of("""
    also too as_well second another on_the_side part-time volunteer student weekends during summers? winters?
    for_work sometimes temporarily this_(?:week|month) aussi egalement deuxieme benevole etudiante? pendant
""")
_BESIDES = re.compile(rf"\b{_ALONGSIDE}\b")
_CHANGE = re.compile(r"\b(?:now|moved|relocated|became|switched|maintenant|desormais|demenage\w*|devenue?)\b")
_COUNT = re.compile(r"\d+|one|two|three|four|five|deux|troi|quatr")
_SEVERAL = re.compile(r",|\b(?:and|et|two|three|deux|trois)\b")
_OWNED = {"has", "car", "phone", "laptop", "girlfriend", "boyfriend", "partner"}
_TOOLS = {"editor", "os", "shell", "browser", "database", "chose"}
# What else a denial of each attribute puts an end to. "Ended" is "I sold...", "I quit...", "I left...".
_ENDS = {
    "ended": _OWNED
    | _TOOLS
    | word_set("does uses employer joined home occupation pursues diet medication eats"),
    "has": _OWNED,
    "uses": _TOOLS,
    "chose": {"uses"},
    "employer": {"joined"},
}
# These stay true whatever is said later, so they only end what was said before.
_FOR_GOOD = ("graduated", "gave birth", "accouche")
_IN_ROLE = re.compile(r"(?P<tool>.+) (?:for|as) (?:my|our|the) (?P<role>\w+)")
_CONSUMING = re.compile(r"(?:drink|eat|play|do|practi[sc]e|bois|mange|joue|fais|pratique) ")


def compare(old: _Fact, new: _Fact) -> Verdict:
    """Whether one repeats the other, takes its place, may conflict with it, or neither. Symmetric."""
    if (old.kind == "procedural") != (new.kind == "procedural"):
        return "unrelated"
    if max(len(old.text), len(new.text)) > _LONGEST or old.text == new.text:
        return "same" if old.text == new.text and not _on_other_days(old, new) else "unrelated"
    if old.claim and new.claim:
        speakers = {_speaker(old), _speaker(new)} - {""}
        one, other = (replace(claim, subject=_subject(claim, speakers)) for claim in (old.claim, new.claim))
        if deaths.is_death(one) and not deaths.is_death(other):
            return _by_death(old, one, new, other)
        if deaths.is_death(other) and not deaths.is_death(one):
            return _by_death(new, other, old, one)
        if one.subject != other.subject:
            return "unrelated"
        verdict = _by_claims(old, old.claim, new, new.claim)
        if verdict == "replaces" and _may_be_two_people(one.subject):
            return "contradicts"
        if verdict:
            return verdict
    return _by_words(old, new)


def _speaker(fact: _Fact) -> str:
    return fold(fact.speaker or "") if isinstance(fact, Record) and fact.origin == "user" else ""


def _subject(claim: Claim, speakers: set[str]) -> str:
    """When Ann speaks, "Ann" is "I", and "Ann's sister" is "my sister"."""
    for name in (each for speaker in speakers for each in (speaker, speaker.partition(" ")[0])):
        if f"{claim.subject} ".startswith(f"{name} "):
            return claim.subject[len(name) :].strip()
    return claim.subject


def _by_claims(old: _Fact, one: Claim, new: _Fact, other: Claim) -> Verdict | None:
    first, second = set(_value(one)), set(_value(other))
    if not first or not second:
        return None
    if exclude_each_other(one, other):
        return _by_exclusion(old, one, new) if one.negated else _by_exclusion(new, other, old)
    if one.negated != other.negated:
        denier, claimer = (old, new) if one.negated else (new, old)
        verdict = _by_denial(one, other, new) if one.negated else _by_denial(other, one, old)
        return "unrelated" if _is_older_news(denier, claimer) else verdict
    displaced = _displaces(old, one, other) + _displaces(new, other, one)
    # One can prefer tea over coffee and still like coffee, but not still prefer it.
    if displaced > (one.attribute == "likes" and not all("prefer" in fold(f.text) for f in (old, new))):
        return "replaces"
    if one.attribute != other.attribute:
        if _takes_over(one, other) or _takes_over(other, one):
            return "replaces"
        moved_on = {one.attribute, other.attribute} == {"employer", "joined"} and first != second
        return "contradicts" if moved_on and not one.negated else None  # a company, or a club?
    if first == second:
        same = _details(old, one) == _details(new, other) and _in_one_order(one, other)
        return "same" if same else "unrelated"
    if one.negated or first < second or second < first:  # two denials, or one is the more precise
        return "unrelated"
    if one.single != other.single:  # one of them tells of long ago
        recent = old if one.single else new
        return "replaces" if _CHANGE.search(fold(recent.text)) else "contradicts"
    if not one.single:
        return _by_variation(old, one, new, other)
    texts = fold(f"{old.text} {new.text}")
    # "I live in France" does not undo "I live in Lyon".
    nested = REGIONS.isdisjoint(words(one.value)) != REGIONS.isdisjoint(words(other.value))
    both_may_hold = _BESIDES.search(texts) or (nested and one.attribute in ("home", "origin"))
    return "contradicts" if both_may_hold and not _CHANGE.search(texts) else "replaces"


def _by_exclusion(fact: _Fact, claim: Claim, other: _Fact) -> Verdict:
    """If either of the two is an ending, it is `fact`."""
    if claim.negated and _is_older_news(fact, other):
        return "unrelated"
    if fold(claim.value) in _FOR_GOOD:
        # "I graduated from Leeds" says nothing of being a student at York.
        is_elsewhere = claim.value == "graduated" and not set(fact.entities) <= set(other.entities)
        return "unrelated" if is_elsewhere or _was_said_before(fact, other) else "replaces"
    return "contradicts" if _BESIDES.search(fold(f"{fact.text} {other.text}")) else "replaces"


def _by_variation(old: _Fact, one: Claim, new: _Fact, other: Claim) -> Verdict:
    """Two values of what may have many: "two kids" and "three kids", "dark mode" and "light mode"."""
    first, second = _value(one), _value(other)
    texts = fold(old.text), fold(new.text)
    recounted = one.attribute == "has" and all(map(_COUNT.fullmatch, set(first) ^ set(second)))
    one_choice = (
        len(first) == len(second) == 2 and first[1] == second[1] and all("prefer" in t for t in texts)
    )
    if not (recounted or one_choice):
        return "unrelated"
    changed = any(map(_CHANGE.search, texts)) and not any(map(_BESIDES.search, texts))
    return "replaces" if changed else "contradicts" if recounted else "unrelated"


def _by_death(news: _Fact, death: Claim, fact: _Fact, claim: Claim) -> Verdict:
    if death.subject or _was_said_before(news, fact) or not deaths.concerns(death, claim):
        return "unrelated"
    several = claim.attribute == "has" and _SEVERAL.search(claim.value)
    return "replaces" if deaths.leaves_no_doubt(death, claim) and not several else "contradicts"


def _was_said_before(one: _Fact, other: _Fact) -> bool:
    return isinstance(one, Record) and isinstance(other, Record) and one.said_at < other.last_said_at


def _is_older_news(denier: _Fact, claimer: _Fact) -> bool:
    """Whether "I quit my job in 2015" tells of a time before "I work at Acme" was said."""
    if not (isinstance(denier, Record) and isinstance(claimer, Record)):
        return False
    return claimer.said_at < denier.said_at and denier.occurred_at.year < claimer.said_at.year - 1


def _takes_over(use: Claim, setting: Claim) -> bool:
    """Whether "Postgres for our database" gives "our database is MySQL" another value."""
    match = _IN_ROLE.fullmatch(fold(use.value))
    if not match or use.attribute not in ("uses", "chose") or use.negated or setting.negated:
        return False
    return match["role"] == setting.attribute and _stems(match["tool"]) != _value(setting)


def _by_denial(denial: Claim, claim: Claim, claimed: _Fact) -> Verdict:
    if denial.attribute != claim.attribute and claim.attribute not in _ENDS.get(denial.attribute, ()):
        return "unrelated"
    gone, held = _value(denial), _value(claim)
    if denial.attribute == "ended" and held[1:] == gone and _CONSUMING.match(fold(claim.value)):
        held = gone  # "I gave up coffee" ends "I drink coffee"
    # "The Corolla" is "a red Toyota Corolla", and so is "my car"; but "meat" is not "meat substitutes".
    named = claim.attribute in _OWNED and (held[-len(gone) :] == gone or gone == _stems(claim.attribute))
    if set(gone) == set(held) or (named and not _SEVERAL.search(claim.value)):
        return "contradicts" if _ANOTHER_CLAUSE.search(fold(claimed.text)) else "replaces"
    return "contradicts" if set(gone) < set(held) else "unrelated"


def _displaces(fact: _Fact, claim: Claim, other: Claim) -> bool:
    """Whether the fact names the other's value as what it replaces: "spaces instead of tabs"."""
    if claim.negated or other.attribute not in (claim.attribute, *_ENDS.get(claim.attribute, ())):
        return False
    match = _DISPLACED.search(fold(fact.text))
    return bool(match and _stems(match["old"]) == _stems(fold(other.value)))


def _by_words(old: _Fact, new: _Fact) -> Verdict:
    first = _stems(old.text)
    if not first or first != _stems(new.text) or _on_other_days(old, new):
        return "unrelated"
    if bool(_NEGATION.search(fold(old.text))) != bool(_NEGATION.search(fold(new.text))):
        return "contradicts"
    # Stems hide tense: "I worked at Acme" is an event, "I work at Acme" is not.
    return "same" if (old.category == "event") == (new.category == "event") else "unrelated"


def _on_other_days(old: _Fact, new: _Fact) -> bool:
    """Whether "I flew to Rome yesterday", said twice, tells of two flights."""
    if not (old.occurred_at and new.occurred_at and {old.category, new.category} <= {"event", "plan"}):
        return False
    dated = all(isinstance(fact, Candidate) or fact.occurred_at != fact.said_at for fact in (old, new))
    return dated and old.occurred_at.date() != new.occurred_at.date()


def _may_be_two_people(subject: str) -> bool:
    return subject.removesuffix("s") in RELATIVES and subject not in ONE_OF_A_KIND


def _in_one_order(one: Claim, other: Claim) -> bool:
    """Order matters in "tea to coffee", but not in a list."""
    return _value(one) == _value(other) or bool(re.search(r",|\b(?:and|et)\b", one.value + " " + other.value))


def _stems(text: str) -> list[str]:
    kept: list[str] = []
    for number, token in enumerate(_ELISION.sub(" ", text).translate(_SYMBOLS).split()):
        initial = token.strip(".,") == "A" and number > 0  # vitamin A
        kept += [word for word in words(token) if initial or word not in _UNTELLING]
    return [stem(_infinitive(word), "english") for word in kept]


def _infinitive(word: str) -> str:
    """Brings French "fumer" to "fume", "boire" to "bois": the stemmer used for both languages cannot."""
    return {"fumer": "fume", "manger": "mange", "boire": "bois", "courir": "cours", "jouer": "joue"}.get(
        word, word
    )


def _value(claim: Claim) -> list[str]:
    folded = fold(claim.value)
    if "@" in folded and " " not in folded:  # an address is one word
        return [folded]
    return _stems(_FREQUENCY.sub(" ", folded) if _FREQUENCY.search(folded) else claim.value)


def _details(fact: _Fact, claim: Claim) -> set[str]:
    """What the fact says beyond its claim: numbers, names, how often, and whatever follows the value."""
    if fact.kind == "procedural":
        return set()  # a rule's claim holds all of it
    text = fold(fact.text)
    before, _, after = text.partition(fold(claim.value))
    inverted = not before.rpartition(": ")[2].strip()  # "Imani is my manager"
    extra = [*re.findall(r"\d+", text), *_FREQUENCY.findall(text), *entities_in(fact.text)]
    known = {*_value(claim), *_stems(claim.subject), *_FRAMING}
    return set(_stems(" ".join(extra if inverted else [*extra, after]))) - known
