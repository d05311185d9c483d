"""Model-written messages to an assistant, one a line in messages/, with "\\n" for a line break."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from langgraph_souvenir.core.extraction.rules import extract_facts

NOW = datetime(2022, 3, 3, 12, tzinfo=UTC)


def messages(name):
    lines = (Path(__file__).parent / "messages" / f"{name}.txt").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


def kinds(message):
    return {fact.kind for fact in extract_facts(message, said_at=NOW)}


def test_statements_give_facts_and_no_rule():
    assert [message for message in messages("facts") if kinds(message) != {"semantic"}] == []


def test_standing_instructions_give_rules():
    assert [message for message in messages("rules") if "procedural" not in kinds(message)] == []


def test_questions_requests_make_believe_and_pasted_text_give_nothing():
    assert [message for message in messages("nothing") if kinds(message)] == []


@pytest.mark.parametrize(
    "frame",
    [
        'Translate this: "{}"',
        "Proofread the following\n\n{}",
        "Proofread this:\n{}",
        "```\n{}\n```",
        "<document>\n{}\n</document>",
        "Let's role-play. {}",
        "My neighbour wrote:\n{}",
        "Traduis ce texte : « {} »",
    ],
)
def test_no_statement_survives_being_handed_over(frame):
    said = [message for message in messages("facts") + messages("rules") if '"' not in message]
    assert [message for message in said if kinds(frame.format(message))] == []
