"""Allergies, diets, medication, conditions and access needs, however they are phrased.

A miss costs far more than a wrong inclusion, so a health word in a clause about the user is enough.
"""

from langgraph_souvenir.core.extraction.rules.clauses import Clause
from langgraph_souvenir.core.extraction.rules.filters import detail_words
from langgraph_souvenir.core.text.terms import fold

_LONGEST_GUESS = 25  # words


def states_health(clause: Clause) -> bool:
    """Tell whether the clause has a health word that may be about the user."""
    return any(
        _is_about_user(clause, word.end()) for word in clause.language["health"].finditer(clause.normal)
    )


def might_state_health(clause: Clause) -> bool:
    """Tell whether a clause with no health word is a short statement that may be about the user."""
    language, folded = clause.language, clause.folded
    if not clause.is_asserted or "?" in folded or len(folded.split()) > _LONGEST_GUESS:
        return False
    if language["question"].match(folded) or any(
        language[name].search(folded) for name in ("momentary", "listener")
    ):
        return False
    normal = clause.normal
    is_order = language["order"].match(folded) and not language["first_person"].search(normal)
    if is_order or language["request"].match(normal) or language["musing"].search(normal):
        return False
    subject = language["person"].search(normal)  # others may follow: "I have a lump they are watching"
    is_own = _is_about_user(clause, len(normal)) or (subject and subject["user"] and not subject.start())
    return bool(is_own and detail_words(normal)) and not states_health(clause)


def _is_about_user(clause: Clause, end: int) -> bool:
    """Tell whether the last person that the normalised clause names before `end` is the user.

    A fragment that names nobody, such as "coeliac here", counts too. A question or a request counts
    only through a phrase such as "with my" or "if I'm on".
    """
    language, normal = clause.language, clause.normal
    people = list(language["person"].finditer(normal, 0, end))
    if language["doubt"].search(normal, 0, end) or (people and not people[-1]["user"]):
        return False
    is_question = language["question"].match(clause.folded)
    if language["takes_drug"].search(normal, 0, end) and not is_question:
        return True
    if is_question or not clause.is_asserted:
        return bool(language["own_state"].search(normal, 0, end))
    if language["request"].match(normal):
        return bool(language["own_state"].search(normal))
    if people:
        return True
    later = list(language["person"].finditer(normal, end))
    if any(each["user"] for each in later) or language["first_person"].search(
        fold(clause.sentence[clause.end :])
    ):
        return True
    is_anothers = later and "," not in normal[end : later[0].start()]  # "vegan cake for my sister"
    return not is_anothers and not language["impersonal"].search(normal, 0, end)
