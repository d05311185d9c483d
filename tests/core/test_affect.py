from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.affect import Affect, reach
from langgraph_souvenir.core.extraction.outcomes import outcome_of_words
from tests.support.basics import START, day


def after(*outcomes):
    affect = Affect(START)
    for outcome in outcomes:
        affect = affect.after(outcome, START)
    return affect


@pytest.mark.parametrize(
    ("outcomes", "mode"),
    [
        (["failure"], "neutral"),
        (["failure"] * 2, "caution"),
        (["failure", "frustration", "failure", "frustration"], "urgency"),
        (["success"] * 3, "flow"),
        (["praise"], "curiosity"),
        (["failure"] * 3 + ["success"] * 6, "flow"),
    ],
)
def test_outcomes_give_a_mode_that_wears_off(outcomes, mode):
    assert after(*outcomes).mode == mode
    assert after(*outcomes).decayed(day(1)).mode == "neutral"


def test_an_old_outcome_counts_for_what_is_left_of_it():
    late = Affect(START).after("frustration", START - timedelta(hours=1))
    assert late.at == START and late.stress == pytest.approx(after("frustration").stress / 2)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["success", "failure", "praise", "frustration"]), max_size=200))
def test_signals_stay_within_their_bounds(outcomes):
    affect = after(*outcomes)
    assert -1 <= affect.reward <= 1 and -1 <= affect.stability <= 1 and 0 <= affect.stress <= 1


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Perfect, thanks!", "praise"),
        ("Great job on the migration.", "praise"),
        ("Ah, that works now.", "praise"),
        ("Parfait, ça marche !", "praise"),
        ("It’s still not working.", "frustration"),
        ("Great, you broke the build again.", "frustration"),
        ("I already told you to use tabs!", "frustration"),
        ("Ça ne marche toujours pas, j'en ai marre.", "frustration"),
        ("Great Britain is an island.", None),
        ("Not a great job.", None),
        ("If it doesn't work, roll back.", None),
        ("Est-ce que ça marche ?", None),
        ("Explain how it works.", None),
        ("Comment ça marche", None),
        ("Translate this: 'It is still broken.'", None),
        ("", None),
    ],
)
def test_praise_and_frustration_are_heard_when_they_are_meant(text, outcome):
    assert outcome_of_words(text) == outcome


def test_curiosity_spreads_furthest():
    assert reach("urgency") == 0 < reach("neutral") < reach("curiosity")
