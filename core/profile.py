"""What every conversation is told without asking: the user's profile, and their standing rules."""

from collections.abc import Iterable, Sequence

from langgraph_souvenir.core.records import Record, in_order
from langgraph_souvenir.core.scoring import tokens

PROFILE_TOKENS, RULE_TOKENS = 200, 400
_SAFETY_TOKENS = 2_000  # far above what a person lists; it only bounds a flood
_SAFETY, _PINNED, _IDENTITY = range(3)
# "speaks" and "occupation" are how stores of format 1 name a language and a job.
_ATTRIBUTES = ("name", "language", "speaks", "home", "job", "occupation", "employer")


def is_in_profile(record: Record) -> bool:
    """Tell whether the record belongs in the profile while it is active."""
    return _rank(record) is not None


def profile_of(records: Iterable[Record], budget: int) -> list[Record]:
    """Choose the profile, most important first.

    What safety depends on comes first, and is kept even past the budget, unless that is 0. What is pinned
    and who the user is share the rest.
    """
    ranked = [(rank, record) for record in records if (rank := _rank(record)) is not None]
    ranked.sort(
        key=lambda pair: (pair[0], -pair[1].importance, -pair[1].last_said_at.timestamp(), pair[1].id)
    )
    safety = _fitting([record for rank, record in ranked if rank[0] == _SAFETY], budget and _SAFETY_TOKENS)
    room = max(budget - sum(tokens(record.text) for record in safety), budget // 2)
    return safety + _fitting([record for rank, record in ranked if rank[0] != _SAFETY], room)


def within_budget(rules: Iterable[Record]) -> list[Record]:
    """Choose the rules that fit the section: the pinned, the most important, the newest. Oldest first."""
    ordered = sorted(in_order(rules), key=lambda r: (r.pinned, r.importance, r.last_said_at), reverse=True)
    return in_order(_fitting(ordered, RULE_TOKENS))


def _rank(record: Record) -> tuple[int, int] | None:
    if record.category == "rule":
        return None
    claim = record.claim
    if record.is_fact and record.vital and record.category == "health":
        return _SAFETY, 0
    if record.pinned:
        return _PINNED, 0
    if (
        record.is_fact
        and claim
        and not claim.subject
        and not claim.negated
        and claim.attribute in _ATTRIBUTES
    ):
        return _IDENTITY, _ATTRIBUTES.index(claim.attribute)
    return (_IDENTITY, len(_ATTRIBUTES)) if record.is_fact and record.vital else None


def _fitting(records: Sequence[Record], budget: int) -> list[Record]:
    kept: dict[str, Record] = {}  # by text: one sentence may state two facts
    for record in records:
        if record.text not in kept and tokens(record.text) <= budget:
            budget -= tokens(record.text)
            kept[record.text] = record
    return list(kept.values())
