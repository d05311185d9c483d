"""How a later fact stands to an earlier one from the same speaker. In doubt, neither is retired."""

import re
from dataclasses import replace
from typing import Literal

from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.languages import LANGUAGES, found_in, word_set
from langgraph_souvenir.core.records import Claim, Record
from langgraph_souvenir.core.text.terms import fold, stem, words

Verdict = Literal["same", "replaces", "contradicts", "unrelated"]
_Fact = Candidate | Record

_LONGEST = 4_000  # longer texts are the same only if they are identical
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu)['’](?=\w)|(?:n['’]t|['’](?:s|m|re|ve))\b", re.IGNORECASE)
_SYMBOLS = str.maketrans({"+": "plus", "#": "sharp", "$": "usd", "€": "eur", "£": "gbp", "%": "pct"})
_COUNT = re.compile(r"\d+|one|two|three|four|five|deux|troi|quatr")
_SEVERAL = re.compile(r"[,;]|\b(?:and|but|et|mais|two|three|deux|trois)\b")
_FORMAT_1_NAMES = {"occupation": "job", "speaks": "language", "intolerance": "allergy"}
_OWNED = {"has", "car", "phone", "laptop"}
_TOOLS = {"uses", "editor", "os", "shell", "browser", "database", "chose"}
# The other attributes in which a denial ends the same value. "Ended" is "I sold...", "I quit...".
_DENIES = {
    "ended": _OWNED
    | _TOOLS
    | {"does", "employer", "home", "job", "pursues", "diet", "eats meat", "medication"},
    "has": _OWNED,
    "uses": _TOOLS,
}
# The attributes that a claim rules out, whatever their value.
_RULES_OUT = {
    "job loss": {"employer"},
    "retirement": {"employer", "job"},
    "employer": {"job loss"},
    "separation": {"partner", "girlfriend", "boyfriend", "wife", "husband", "marital status"},
    "eats meat": {"diet"},
    "diet": {"eats meat"},
}


def compare(old: _Fact, new: _Fact) -> Verdict:
    """Say whether `new` repeats `old`, takes its place, may conflict with it, or none of these."""
    if (old.kind == "procedural") != (new.kind == "procedural"):
        return "unrelated"
    if max(len(old.text), len(new.text)) > _LONGEST or old.text == new.text:
        return "same" if old.text == new.text and not _on_other_days(old, new) else "unrelated"
    verdict = _by_claims(old, new)
    return _by_words(old, new) if verdict == "unrelated" and not (old.claim and new.claim) else verdict


def related_attributes(claim: Claim) -> set[str]:
    """Return the attributes of the stored facts that this claim could repeat, end, or be ended by."""
    name = claim.attribute
    found = {name, *_RULES_OUT.get(name, ()), *(each for each, ended in _RULES_OUT.items() if name in ended)}
    found |= {"condition"} if name == "birth" else set()
    return found | {old for old, new in _FORMAT_1_NAMES.items() if new in found}


def _by_claims(old: _Fact, new: _Fact) -> Verdict:
    if not old.claim or not new.claim:
        return "unrelated"
    speakers = {_speaker(old), _speaker(new)} - {""}
    one, other = _normalised(old.claim, speakers), _normalised(new.claim, speakers)
    if other.attribute == "died":
        return _by_death(one, other)
    if one.subject != other.subject or not _value(one) or not _value(other):
        return "unrelated"
    verdict = (
        _by_denial(old, one, other) if other.negated and not one.negated else _by_values(old, one, new, other)
    )
    is_one_person = one.subject not in word_set("kin") - word_set("only_kin")  # there may be two sisters
    is_sure = is_one_person and not _is_passing(new)
    return "contradicts" if verdict == "replaces" and not is_sure else verdict


def _by_values(old: _Fact, one: Claim, new: _Fact, other: Claim) -> Verdict:
    first, second, text = _value(one), _value(other), fold(new.text)
    is_born = other.attribute == "birth" and found_in("pregnant", fold(one.value))
    if (is_born or one.attribute in _RULES_OUT.get(other.attribute, ())) and not (
        one.negated or other.negated
    ):
        return "contradicts" if found_in("besides", text) else "replaces"
    if _displaces(text, one, other) and (one.attribute != "likes" or "prefer" in fold(old.text)):
        return "replaces"
    if one.attribute != other.attribute:
        return "replaces" if one.attribute == "ended" and first == second else "unrelated"
    if set(first) == set(second):
        is_repeat = _details(old, one) == _details(new, other) and (
            first == second or _SEVERAL.search(one.value)
        )
        return "replaces" if one.negated != other.negated else "same" if is_repeat else "unrelated"
    if one.attribute == "has" and all(map(_COUNT.fullmatch, set(first) ^ set(second))):
        return "replaces" if found_in("change", text) else "contradicts"  # "two kids", "three kids now"
    if (
        one.negated
        or not (one.single or other.single)
        or set(first) < set(second)
        or set(second) < set(first)
    ):
        return "unrelated"  # two values of what has many, or one is the more precise
    return "replaces" if other.single and _is_new_value(old, one, new, other) else "contradicts"


def _is_new_value(old: _Fact, one: Claim, new: _Fact, other: Claim) -> bool:
    """Tell whether a one-valued thing's second value is of the same type, and rules out the first."""
    if any(map(str.isdigit, one.value)) != any(map(str.isdigit, other.value)) and one.attribute not in _OWNED:
        return False
    if found_in("change", fold(new.text)):
        return (one.single or one.attribute != "job") and not found_in("besides", fold(new.text))
    # "I live in France" does not undo "I live in Lyon", and people have two trades more often than two homes.
    in_region = [not word_set("regions").isdisjoint(words(claim.value)) for claim in (one, other)]
    may_add = (
        one.attribute == "job" or in_region[0] != in_region[1] or found_in("in_progress", fold(new.text))
    )
    return not may_add and not found_in("besides", fold(f"{old.text} {new.text}"))


def _by_denial(old: _Fact, claim: Claim, denial: Claim) -> Verdict:
    if denial.attribute != claim.attribute and claim.attribute not in _DENIES.get(denial.attribute, ()):
        return "unrelated"
    gone, held = _value(denial), _value(claim)
    # "The Corolla" is "a red Toyota Corolla", and so is "my car"; but "meat" is not "meat substitutes".
    named = claim.attribute in _OWNED and (held[-len(gone) :] == gone or gone == _stems(claim.attribute))
    if set(gone) == set(held) or named:
        return "contradicts" if old.kind != "procedural" and _SEVERAL.search(fold(old.text)) else "replaces"
    return "contradicts" if set(gone) < set(held) else "unrelated"


def _by_death(claim: Claim, death: Claim) -> Verdict:
    """Judge a claim in the light of a death, whose value says who died: "cat Miso"."""
    kin, *name = _value(death)
    told = _stems(claim.subject or {"has": claim.value, kin: f"{kin} {claim.value}"}.get(claim.attribute, ""))
    others = set(told[told.index(kin) + 1 :]) if kin in told else set()
    if kin not in told or claim.negated or (name and others and name[0] not in others):
        return "unrelated"
    is_the_one = kin in _stems(" ".join(word_set("only_kin") | word_set("pets"))) or others.intersection(name)
    return "replaces" if is_the_one and not _SEVERAL.search(claim.value) else "contradicts"


def _displaces(text: str, old: Claim, new: Claim) -> bool:
    """Tell whether the text names the old value as what it replaces: "spaces instead of tabs"."""
    if old.negated or old.attribute not in (new.attribute, *_DENIES.get(new.attribute, ()), *_OWNED, *_TOOLS):
        return False
    matches = (language["displaced"].search(text) for language in LANGUAGES)
    return any(match and _stems(match["old"]) == _value(old) for match in matches)


def _by_words(old: _Fact, new: _Fact) -> Verdict:
    first = _stems(old.text)
    if not first or first != _stems(new.text) or _on_other_days(old, new):
        return "unrelated"
    if found_in("denial", fold(old.text)) != found_in("denial", fold(new.text)):
        return "contradicts"
    # Stems hide tense: "I worked at Acme" is an event, "I work at Acme" is not.
    return "same" if (old.category == "event") == (new.category == "event") else "unrelated"


def _is_passing(fact: _Fact) -> bool:
    """Tell whether a fact holds for a while only. A rule's "until" counts only if it has an end date."""
    return fact.expires_at is not None or (
        fact.kind != "procedural" and found_in("temporary", fold(fact.text))
    )


def _on_other_days(old: _Fact, new: _Fact) -> bool:
    """Tell whether "I flew to Rome yesterday", said twice, tells of two flights."""
    if not (old.occurred_at and new.occurred_at and {old.category, new.category} <= {"event", "plan"}):
        return False
    dated = all(isinstance(fact, Candidate) or fact.occurred_at != fact.said_at for fact in (old, new))
    return dated and old.occurred_at.date() != new.occurred_at.date()


def _speaker(fact: _Fact) -> str:
    return fold(fact.speaker or "") if isinstance(fact, Record) and fact.origin == "user" else ""


def _normalised(claim: Claim, speakers: set[str]) -> Claim:
    """Rewrite a claim from its speaker's side: when Ann speaks, "Ann's sister" is "my sister"."""
    first, _, rest = claim.subject.partition(" ")
    subject = rest if first in {speaker.partition(" ")[0] for speaker in speakers} else claim.subject
    return replace(claim, subject=subject, attribute=_FORMAT_1_NAMES.get(claim.attribute, claim.attribute))


def _stems(text: str) -> list[str]:
    """Return the stems that tell facts apart. Unlike the index's terms, they keep "before" and "without"."""
    kept: list[str] = []
    for number, token in enumerate(_ELISION.sub(" ", text).translate(_SYMBOLS).split()):
        initial = token.strip(".,") == "A" and number > 0  # vitamin A
        kept += [word for word in words(token) if initial or word not in word_set("untelling")]
    for language in LANGUAGES:
        kept = [language.synonyms.get(word, word) for word in kept]
    return [stem(word, "english") for word in kept]


def _value(claim: Claim) -> list[str]:
    return [fold(claim.value)] if "@" in claim.value else _stems(claim.value)


def _details(fact: _Fact, claim: Claim) -> set[str]:
    """Return what the fact says beyond its claim: numbers, names, and whatever follows the value."""
    if fact.kind == "procedural":
        return {"limited"} if fact.expires_at else set()  # a rule's claim holds all the rest
    text = fold(fact.text)
    before, _, after = text.partition(fold(claim.value))
    inverted = not before.rpartition(": ")[2].strip()  # "Imani is my manager"
    extra = [*re.findall(r"\d+", text), *entities_in(fact.text), "" if inverted else after]
    return set(_stems(" ".join(extra))) - {*_value(claim), *_stems(claim.subject)}
