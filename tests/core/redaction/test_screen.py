import random
import re

import pytest

from benchmarks.redaction.cases import load
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.detectors import (
    assignments,
    cookies,
    foreign,
    nearby,
    personal,
    prose,
    protocols,
    tables,
)
from langgraph_souvenir.core.redaction.detectors.screen import any_of
from langgraph_souvenir.core.redaction.detectors.view import TextView


@pytest.fixture(scope="module")
def texts():
    """The benchmark's cases, whole and with one kind of character gone, which brings many near the screen."""
    rng = random.Random(0)
    whole = [case.text for case in load("development", draws=1) if case.spans]
    gone = [r"\d", r"[:=>]", r"[\d:=>_\"`-]", r"[^A-Za-z' ]"]
    return whole + [re.sub(rng.choice(gone), rng.choice(["", " ", "x"]), text) for text in whole * 2]


def test_the_screen_changes_no_result(texts):
    screened, unscreened = Redactor(), Redactor(patterns=["(?!)"])
    assert [text for text in texts if screened.scan(text) != unscreened.scan(text)] == []


@pytest.mark.parametrize(
    "detector", [assignments, cookies, foreign, nearby, personal, prose, protocols, tables]
)
def test_a_detector_finds_nothing_without_its_triggers(detector, texts):
    find = personal.finder(personal.ENTITIES) if detector is personal else detector.find
    trigger = re.compile(any_of(detector.TRIGGERS))
    views = [view for view in map(TextView, texts) if not trigger.search(view.lower)]
    assert views
    assert [view.text for view in views if list(find(view))] == []


def test_custom_patterns_and_named_fields_are_not_screened():
    assert Redactor(patterns=["Bluebird"]).redact("On Bluebird") == "On [REDACTED:CUSTOM]"
    assert Redactor().redact("tulip", name="password") == "[REDACTED:PASSWORD]"
