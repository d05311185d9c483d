"""How two facts from one speaker stand to each other. In doubt, neither is retired."""

import re
from typing import Literal

from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.records import Claim, Record
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold, stem, words

Verdict = Literal["same", "replaces", "contradicts", "unrelated"]
_Fact = Candidate | Record

_NEGATIONS = frozenset("not no never t cannot dont cant doesnt ne n pas jamais without sans".split())
# Stop words that do change what is said.
_TELLING = frozenset("before after over under above below against off only avant apres sous was were".split())
_UNTELLING = (ENGLISH | FRENCH | _NEGATIONS) - _TELLING | frozenset(
    """user utilisateur utilisatrice really actually still currently absolutely definitely totally truly
    strongly honestly always usually anymore longer please im ive dont vraiment beaucoup toujours maintenant
    actuellement finalement desormais""".split()
)
# How often and how much: "I quit smoking" also ends "I smoke every day".
_FREQUENCY = re.compile(
    r"\b(?:(?:every|each|on|tous les|toutes les|chaque) (?:\w+ )?(?:\w*days?|mornings?|evenings?|nights?|weeks?|weekends?"
    r"|jours?|matins?|soirs?|semaines?)|(?:\w+ ){1,2}(?:a|per|par) (?:day|week|month|jour|semaine|mois)|daily|regularly"
    r"|often|sometimes|occasionally|a lot|souvent|regulierement)\b"
)
_DISPLACED = re.compile(
    r"\b(?:instead of|rather than|(?:switched|migrated|moved|upgraded)(?: \w+){0,2} from|prefers? [^,.]{1,40}? (?:over|to)"
    r"|au lieu d[eu']|plutot qu[e']|(?:passee?s?|migre) d[eu'])\s?(?P<old>[^,.;]{1,60}?)(?= to | a | vers |[,.;!]|$)"
)
_ANOTHER_CLAUSE = re.compile(r";|\b(?:and|but|et|mais) (?:\w+ly |much )?(?:i|je|j|prefers?|prefere|avoids?|only|loves?)\b")
_ADDS = re.compile(r"\b(?:also|too|second|another|side|part-time|aussi|egalement|deuxieme)\b")
_CHANGE = re.compile(r"\b(?:now|moved|relocated|became|switched|maintenant|desormais|demenage|devenue?)\b")
_PAST_DETAIL = re.compile(r"\d+")
# What "I sold...", "I quit..." or "I don't have... any more" can put an end to.
_ENDS = {
    "ended": {"has", "car", "phone", "laptop", "does", "uses", "employer", "joined", "home", "occupation"}
    | {"pursues", "works on", "editor", "diet", "medication", "eats"},
    "has": {"car", "phone", "laptop"},
    "uses": {"editor", "os", "shell", "browser", "database", "chose"},
    "employer": {"joined"},
    "does": {"medication"},
}
# "I live in France" does not undo "I live in Lyon".
_REGIONS = frozenset(
    """france germany allemagne spain espagne italy italie portugal belgium belgique switzerland suisse netherlands
    uk england angleterre scotland ecosse wales ireland irlande us usa america states etats canada quebec ontario
    mexico mexique brazil bresil argentina india inde china chine japan japon korea australia australie zealand
    nigeria kenya egypt morocco maroc algeria algerie tunisia tunisie senegal poland pologne sweden suede norway
    denmark finland austria autriche greece turkey ukraine russia europe asia asie africa afrique california
    texas florida oregon colorado bavaria bretagne brittany normandie normandy provence alsace countryside
    campagne banlieue downtown suburbs""".split()
)


def compare(old: _Fact, new: _Fact) -> Verdict:
    """Whether one repeats the other, takes its place, may conflict with it, or neither. Symmetric."""
    if (old.kind == "procedural") != (new.kind == "procedural"):
        return "unrelated"
    if old.claim and new.claim:
        if old.claim.subject != new.claim.subject:
            return "unrelated"
        if verdict := _by_claims(old, old.claim, new, new.claim):
            return verdict
    return _by_words(old, new)


def _by_claims(old: _Fact, one: Claim, new: _Fact, other: Claim) -> Verdict | None:
    first, second = _value(one), _value(other)
    if not first or not second:
        return None
    if _displaces(old, one, other) or _displaces(new, other, one):
        return "replaces"
    if one.negated != other.negated:
        (denial, denied), (claim, claimed) = sorted([(one, old), (other, new)], key=lambda c: not c[0].negated)
        return _by_denial(denial, denied, claim, claimed)
    if one.attribute != other.attribute:
        return None
    if set(first) == set(second):
        return "same" if _details(old, one) == _details(new, other) else "unrelated"
    if one.negated or not (one.single and other.single):
        recounted = _without_numbers(first) == _without_numbers(second)
        return "contradicts" if recounted and not one.negated and one.attribute == "has" else "unrelated"
    if set(first) < set(second) or set(second) < set(first):
        return "unrelated"  # one is the more precise
    texts = fold(f"{old.text} {new.text}")
    nested = one.attribute in ("home", "origin") and _REGIONS.isdisjoint(words(one.value)) != _REGIONS.isdisjoint(words(other.value))
    if _ADDS.search(texts) or (nested and not _CHANGE.search(texts)):
        return "contradicts"
    return "replaces"


def _by_denial(denial: Claim, denied: _Fact, claim: Claim, claimed: _Fact) -> Verdict:
    if denial.attribute != claim.attribute and claim.attribute not in _ENDS.get(denial.attribute, ()):
        return "unrelated"
    gone, held = _value(denial), _value(claim)
    # "The Corolla" is "a red Toyota Corolla", but "meat" is not "meat substitutes".
    named = claim.attribute in ("has", "car", "phone", "laptop") and held[-len(gone) :] == gone
    listed = re.search(r",|\b(?:and|et)\b", claim.value)
    if set(gone) == set(held) or (named and not listed):
        says_more = _ANOTHER_CLAUSE.search(fold(claimed.text))
        return "contradicts" if says_more else "replaces"
    return "contradicts" if set(gone) < set(held) else "unrelated"


def _displaces(fact: _Fact, claim: Claim, other: Claim) -> bool:
    """Whether the fact names the other's value as what it replaces: "spaces instead of tabs"."""
    related = claim.attribute == other.attribute or other.attribute in _ENDS.get(claim.attribute, ())
    match = _DISPLACED.search(fold(fact.text)) if related and not (claim.negated or other.negated) else None
    if claim.attribute == "likes" and not _CHANGE.search(fold(fact.text)):
        return False  # one can prefer tea to coffee and still like coffee
    return bool(match and _stems(match["old"]) == _value(other))


def _by_words(old: _Fact, new: _Fact) -> Verdict:
    first, second = _stems(_said(old)), _stems(_said(new))
    if not first or first != second:
        return "same" if words(old.text) == words(new.text) and old.text.strip() else "unrelated"
    if _is_negative(old) != _is_negative(new):
        return "contradicts"
    dated = old.category in ("event", "plan") and _PAST_DETAIL.search(old.text) is None
    apart = dated and old.occurred_at and new.occurred_at and old.text != new.text and old.occurred_at != new.occurred_at
    return "unrelated" if apart else "same"


def _said(fact: _Fact) -> str:
    return fact.text[:4_000]


def _is_negative(fact: _Fact) -> bool:
    return not _NEGATIONS.isdisjoint(words(_said(fact)))


def _stems(text: str) -> list[str]:
    marked = re.sub(r"(?<=\w)\+\+", "pp", text).replace("#", "sharp")  # C, C++ and C# are three things
    found = words(marked)
    kept = [word for word in found if word not in _UNTELLING] or found
    return [stem(word, "english") for word in kept]


def _value(claim: Claim) -> list[str]:
    return _stems(_FREQUENCY.sub(" ", fold(claim.value)))


def _without_numbers(stems: list[str]) -> list[str]:
    return [s for s in stems if not s.isdigit() and s not in "one two three four five deux troi quatr".split()]


def _details(fact: _Fact, claim: Claim) -> set[str]:
    """What the fact says beyond its claim: numbers, names, and whatever follows the value."""
    text, value = fold(_said(fact)), fold(claim.value)
    after = text.partition(value)[2] if not text.partition(": ")[2].startswith(value) and not text.startswith(value) else ""
    extra = [*re.findall(r"\d+", text), *entities_in(_said(fact)), after, *_FREQUENCY.findall(text)]
    found = {stem(word, "english") for word in words(" ".join(extra)) if word not in _UNTELLING}
    return found - set(_value(claim)) - {"allergi", "intoler", "year", "old", "fan"} - set(_stems(claim.subject))
