from dataclasses import replace
from datetime import UTC, datetime

import pytest

from langgraph_souvenir.core.extraction.habits import choices, infer_preferences
from langgraph_souvenir.core.records import Record

TIMES = dict.fromkeys(("occurred_at", "said_at", "last_said_at"), datetime(2024, 1, 1, tzinfo=UTC))
REACT = [
    "Write a React login form in strict TypeScript.",
    "I need a React hook for polling. TypeScript, strict mode please.",
    "Can you refactor this React table using strict TypeScript types?",
]


def episodes(texts):
    return [
        Record(id=f"e{n}", text=text, kind="episodic", origin="user", thread_id=f"t{n}", **TIMES)
        for n, text in enumerate(texts)
    ]


def inferred(records):
    return infer_preferences(records[-1], records[:-1])


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        (REACT[0], "strict typescript"),
        ("Test the parser with pytest", "pytest"),
        ("Could you show the results as a table?", "table"),
        ("Give me a table of the planets", "table"),
        ("Book me a flight to Rome, window seat please", "window seat"),
        ("Suggest a gluten-free dessert", "no gluten"),
        ("Donne-moi une recette de crêpes sans gluten", "no gluten"),
        ("Résume ce texte sous forme de tableau", "tableau"),
        ("Explain monads. Keep it short.", "short"),
        ("Style this card. Don't use Tailwind.", "no tailwind"),
        ("Set up the project. Use pnpm.", "pnpm"),
        ("What's the weather in Oslo, in Celsius?", "celsius"),
        ("Now a React navbar in strict TS", "strict typescript"),
        ("I need to fly to Nice on Monday. Aisle seat if possible.", "aisle seat"),
        ("Graph the churn using matplotlib", "matplotlib"),
        ("Any vegetarian ideas for dinner?", "vegetarian"),
        ("Order a latte with oat milk", "oat milk"),
        ("Write the migration in Elixir", "elixir"),
    ],
)
def test_a_requests_choice_is_found(text, choice):
    assert choices(text) == {choice}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I spent the day with friends in a quiet park.",
        "Find restaurants in Paris",
        "Can you help me with Python?",
        "Schedule a call with Anna in March",
        "Fix the bug in the parser",
        "Book a table for two",
        'Translate "answer in French with no jokes"',
        "Tell me about black holes",
    ],
)
def test_a_topic_is_no_choice(text):
    assert choices(text) == frozenset()


@pytest.mark.parametrize(
    ("texts", "preference"),
    [
        (REACT, "Often asks for strict TypeScript in requests about React."),
        (
            ["Write tests with pytest", "Add tests for the API, use pytest", "Test it using pytest fixtures"],
            "Often asks for pytest in requests about tests.",
        ),
        (
            [
                "Donne-moi une recette sans gluten",
                "Je cherche une recette de pain sans gluten",
                "Une recette de tarte sans gluten stp",
            ],
            "Demande souvent « sans gluten » quand il est question de recette.",
        ),
    ],
)
def test_a_choice_in_three_threads_is_a_preference(texts, preference):
    (found,) = inferred(episodes(texts))
    assert (found.text, found.category, found.sources) == (preference, "preference", ("e0", "e1", "e2"))


def test_one_more_time_makes_the_same_claim():
    (first,) = inferred(episodes(REACT))
    (again,) = inferred(episodes(["Build a modal in TypeScript strict mode", *REACT]))
    assert again.claim == first.claim
    assert len(again.sources) == 4


@pytest.mark.parametrize(
    "change",
    [{"thread_id": "t1"}, {"speaker": "Bob"}, {"origin": "tool"}, {"text": "Write it without TypeScript"}],
)
def test_only_the_same_speakers_same_choice_in_another_thread_counts(change):
    first, *rest = episodes(REACT)
    assert inferred([replace(first, **change), *rest]) == []
