"""Model-written sequences in changes.txt: the right outcome, then what is said on successive days.

"Ann> ..." is said by Ann, and "= ..." is given to `remember`.
"""

from pathlib import Path

import pytest

from tests.support.basics import day, user

ROWS = [line.split(" | ") for line in (Path(__file__).parent / "changes.txt").read_text("utf-8").splitlines()]


def play(memory, sayings, user_id):
    """The ids of the active facts after the first saying, and after the last."""
    active = []
    for number, saying in enumerate(sayings):
        speaker, _, text = saying.rpartition("> ")
        when = {"user_id": user_id, "at": day(10 * number - 40)}
        if text.startswith("= "):
            memory.remember(text[2:], **when)
        else:
            memory.observe([user(text, name=speaker or None)], thread_id=str(number), **when)
        active.append({record.id for record in memory.records(user_id=user_id) if record.kind != "episodic"})
    return active[0], active[-1]


@pytest.mark.parametrize("outcome", ["new", "same", "both"])
def test_a_later_statement_replaces_repeats_or_joins_the_first(memory, outcome):
    wrong = []
    for number, sayings in enumerate(row[1:] for row in ROWS if row[0] == outcome):
        first, last = play(memory, sayings, str(number))
        recalled = {hit.record.id for hit in memory.recall(sayings[0], user_id=str(number))}
        right = {
            "new": last and first.isdisjoint(last | recalled),
            "same": first == last,
            "both": first <= last,
        }
        if not (first and right[outcome]):
            wrong.append(sayings)
    assert wrong == []


def test_a_change_finds_its_fact_among_many_that_are_nearer(memory):
    memory.observe("I work at Acme.", user_id="ann", at=day(-40))
    for number in range(10):
        memory.remember(
            f"I got laid off from {number} gigs in the past, it was hard.", user_id="ann", at=day(-30)
        )
    memory.observe("I got laid off.", user_id="ann", at=day(-20))
    ended = memory.records(user_id="ann", kind="semantic", status="superseded")
    assert [fact.text for fact in ended] == ["I work at Acme."]
