"""What "My cat Miso died" does to having a cat, to its name, and to what was said of it."""

from langgraph_souvenir.core.extraction.rules.english import ENGLISH
from langgraph_souvenir.core.extraction.rules.french import FRENCH
from langgraph_souvenir.core.extraction.rules.names import ONE_OF_A_KIND, PETS, RELATIVES
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.terms import words

_USUAL_WORD = {**ENGLISH.nouns, **FRENCH.nouns, "puppy": "dog", "pup": "dog", "kitten": "cat"}
_STILL_TRUE = {"name", "roots", "origin"}


def is_death(claim: Claim) -> bool:
    """Its value says who died: "cat miso"."""
    return claim.attribute == "died" and claim.negated


def concerns(death: Claim, claim: Claim) -> bool:
    """Whether the claim may be about whoever died."""
    kind, *name = _words(death.value) or [""]
    told = _told_of(claim, kind)
    if kind not in told:  # "A beagle named Otto" is "my dog Otto".
        return "named" in told and not set(name).isdisjoint(told)
    other_names = set(told[told.index(kind) + 1 :]) - {"named"}
    return not (name and other_names and other_names.isdisjoint(name))


def leaves_no_doubt(death: Claim, claim: Claim) -> bool:
    """Without her name, "my sister" may be another sister."""
    kind, *name = _words(death.value)
    return kind not in RELATIVES - ONE_OF_A_KIND - PETS or not set(name).isdisjoint(_told_of(claim, kind))


def _told_of(claim: Claim, kind: str) -> list[str]:
    """The words by which the claim names someone, if it holds only while they live."""
    if claim.subject:
        return [] if claim.attribute in _STILL_TRUE else _words(claim.subject)
    if claim.attribute == "has" and not claim.negated:
        return _words(claim.value)
    is_pets_name = claim.attribute.removeprefix("name of ") == kind and kind not in RELATIVES - PETS
    return [kind, *_words(claim.value)] if is_pets_name else []


def _words(text: str) -> list[str]:
    return ["named" if word == "called" else _USUAL_WORD.get(word, word) for word in words(text)]
