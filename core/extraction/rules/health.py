"""Allergies, diets, medication, conditions and access needs, however they are phrased.

A miss costs far more than a wrong inclusion, so a health word in a clause about the user is enough.
"""

from langgraph_souvenir.core.extraction.rules.clauses import Clause
from langgraph_souvenir.core.extraction.rules.filters import detail_words, points_outside
from langgraph_souvenir.core.text.terms import fold

_LONGEST_GUESS = 25  # words


def states_health(clause: Clause) -> bool:
    """Tell whether the clause has a health word that may be about the user."""
    normal = clause.language.normalised(fold(clause.folded))
    return any(
        _is_about_user(clause, normal, word.end()) for word in clause.language["health"].finditer(normal)
    )


def might_state_health(clause: Clause) -> bool:
    """Tell whether a clause with no health word is a short statement about the user that stands alone."""
    language, folded = clause.language, clause.folded
    normal = language.normalised(fold(folded))
    is_statement = clause.is_asserted and not language["request"].match(normal) and "?" not in folded
    if not is_statement or len(folded.split()) > _LONGEST_GUESS or language["musing"].search(normal):
        return False
    is_own = language["first_person"].search(normal) and _is_about_user(clause, normal, len(normal))
    stands_alone = detail_words(normal) and not points_outside(folded, language)
    return bool(is_own and stands_alone) and not states_health(clause)


def _is_about_user(clause: Clause, normal: str, end: int) -> bool:
    """Tell whether the last person that the normalised clause names before `end` is the user.

    A fragment that names nobody, such as "coeliac here", counts too. A question or a request counts
    only through a phrase such as "with my" or "if I'm on".
    """
    language = clause.language
    people = list(language["person"].finditer(normal, 0, end))
    if language["doubt"].search(normal, 0, end) or (people and not people[-1]["user"]):
        return False
    if language["takes_drug"].search(normal, 0, end) and not language["question"].match(normal):
        return True
    if language["question"].match(normal) or not clause.is_asserted:
        return bool(language["own_state"].search(normal, 0, end))
    if language["request"].match(normal):
        return bool(language["own_state"].search(normal))
    if people:
        return True
    later = list(language["person"].finditer(fold(clause.sentence[clause.start :]), end))
    return any(each["user"] for each in later) if later else not language["impersonal"].search(normal, 0, end)
