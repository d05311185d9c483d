"""Claims that cannot both hold, although they share no word: "I'm vegetarian" and "I eat meat again"."""

import re

from langgraph_souvenir.core.extraction.rules.grammar import word_set
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.terms import fold


class _Kind:
    """The claims that give one of these attributes such a value. Only an ending is a negated claim."""

    def __init__(self, attributes: str, value: str = ".*") -> None:
        self.attributes = {attribute.replace("_", " ") for attribute in word_set(attributes)}
        self._value = re.compile(value)

    def holds(self, claim: Claim) -> bool:
        is_kind = claim.attribute in self.attributes and claim.negated == (claim.attribute == "ended")
        return is_kind and bool(self._value.fullmatch(fold(claim.value)))


def _eating(foods: str) -> _Kind:
    verb = "(?:eat(?:ing)?|(?:re)?manger?(?: de nouveau| a nouveau)?)"
    return _Kind(
        "does", rf"{verb} (?:some |de la |du |des )?(?:{foods})(?: (?:and|et|every|on|once|twice) .*)?"
    )


_MEAT = "(?:red )?meat|beef|pork|chicken|steaks?|bacon|lamb|viande|poulet|boeuf|porc"
_FISH = "fish|seafood|poisson"
_EMPLOYED = _Kind("employer")
_DATING = [_Kind("girlfriend boyfriend partner"), _Kind("has", "(?:girl|boy)friend.*|partner|copine|copain")]
_WED = [_Kind("wife husband"), _Kind("has", "wife|husband|femme|mari")]
_PAIRS = [
    (_Kind("diet", "pesc.*"), _eating(_MEAT)),
    (_Kind("diet", "vegetari.*"), _eating(f"{_MEAT}|{_FISH}")),
    (_Kind("diet", "vegane?|vegetali.*"), _eating(f"{_MEAT}|{_FISH}|eggs|dairy|cheese|oeufs|fromage")),
    (
        _Kind("ended", "job|travail|boulot|poste|emploi|laid off|fired|resigned|made redundant|licenciee?"),
        _EMPLOYED,
    ),
    (_Kind("is", "unemployed|au chomage"), _EMPLOYED),
    (_Kind("ended", "retired|retraite"), _Kind("employer occupation")),
    (_Kind("ended", "graduated"), _Kind("occupation", r".*\bstudent")),
    (_Kind("ended", "gave birth|accouche"), _Kind("condition", r".*\b(?:pregnant|enceinte)")),
    (
        _Kind("dwelling", "alone|by myself|on my own|seule?"),
        _Kind("dwelling", "(?:with|avec) (?!.*(?:cat|dog|chat|chien)).*"),
    ),
    *((_Kind("ended", "broke up|split up"), kind) for kind in _DATING),
    *((_Kind("marital_status", "divorced?|divorcee"), kind) for kind in _WED),
    *((_Kind("marital_status", "single|celibataire"), kind) for kind in _DATING + _WED),
]


def exclude_each_other(one: Claim, other: Claim) -> bool:
    return any(a.holds(x) and b.holds(y) for a, b in _PAIRS for x, y in ((one, other), (other, one)))


def attributes_excluded_by(claim: Claim) -> set[str]:
    """Where to look for what this claim rules out, as no word of it leads there."""
    opposites = (b for pair in _PAIRS for a, b in (pair, pair[::-1]) if a.holds(claim))
    return {attribute for kind in opposites for attribute in kind.attributes}
