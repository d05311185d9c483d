"""Whether a clause is worth keeping: it must last, and make sense to a reader who has nothing else."""

import re
from datetime import datetime

from langgraph_souvenir.core.extraction.rules.clauses import Clause, Predicate
from langgraph_souvenir.core.extraction.rules.labels import entities_in
from langgraph_souvenir.core.languages import Language, Rule, word_set
from langgraph_souvenir.core.text import stopwords

_WORD = re.compile(r"[^\W_][\w+#]*|\x01+")
_NUMBER = re.compile(r"\d")
_STOP_WORDS = stopwords.ENGLISH | stopwords.FRENCH - stopwords.MEANINGFUL_IN_ENGLISH | {"etre", "avoir"}
_PASSING = ("habit", "possession", "home", "work", "identity", "relation")


def is_lasting(
    clause: Clause, predicate: Predicate, rule: Rule, date: datetime | None, now: datetime
) -> bool:
    """Tell whether a clause stands alone, outlasts this moment, and holds what its rule `needs`."""
    language, folded = clause.language, clause.folded
    if points_outside(folded, language) or folded.endswith(":"):
        return False
    if rule.category in _PASSING and language["momentary"].search(folded):
        return False
    if predicate.negated and rule.category in ("event", "plan", "decision", "goal"):
        return False
    named = bool(entities_in(clause.text))
    details = max(named, len(detail_words(predicate.words.partition(" ")[2] or predicate.words)))
    specific = named or bool(_NUMBER.search(folded))
    is_brief = len(folded.split()) <= 6 and not any(word in word_set("vague") for word in folded.split()[2:])
    recurs = bool(language["frequency"].search(folded) or language["habitual"].search(folded))
    return {
        "": True,
        "detail": details > 0 or (recurs and rule.category != "preference"),
        "name": details > 0 and specific,
        "value": specific or not language["remark"].search(predicate.words),
        "thing": details > 0
        and not language["at_hand"].search(folded)
        and (named or predicate.negated or (is_brief and not specific)),
        "emphasis": details > 0 and (predicate.negated or bool(language["only"].search(folded))),
        "choice": details > 1 or (details > 0 and named),
        "habit": details > 0 and (recurs or (named and is_brief)),
        "team": details > 0 and predicate.about == "we",
        "relative": predicate.about == "kin",
        "kin": predicate.about == "kin" and details > 0,
        "future": details > 0 and date is not None and date > now,
        "past": details > 1 and named and date is not None and date <= now,
    }[rule.needs]


def detail_words(folded: str) -> list[str]:
    """Return the words that could not be said of just anything."""
    vague = word_set("vague")
    found = (word for word in _WORD.findall(folded) if word not in _STOP_WORDS)
    return [word for word in found if word not in vague and word.removesuffix("s") not in vague]


def points_outside(folded: str, language: Language) -> bool:
    """Tell whether the words address the listener, or use a pronoun for something they do not name."""
    pointer = language["pointer"].search(folded)
    # Its thing may stand earlier in the clause: "I dislike shirts with logos on them".
    before = folded[: pointer.start()] if pointer else ""
    is_named = len(detail_words(before)) > (1 if language["clause_end"].search(before) else 3)
    unexplained = pointer and not (is_named and language["thing_pointer"].fullmatch(pointer[0]))
    return bool(unexplained or language["listener"].search(folded))
