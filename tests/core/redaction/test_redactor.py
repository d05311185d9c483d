import random
import re
import socket
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.redaction.cases import load
from benchmarks.redaction.speed import UNITS
from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction import MAX_CHARACTERS, Finding, Redactor, placeholder_types

KEY = "sk-proj-" + "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=48))
REDACTOR = Redactor()
FRAGMENTS = [*UNITS, KEY, "\0", "\ud800", "İ", "«", "»", "'", " is ", " est ", "hunter2", ".", ",", "("]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=6), max_size=25).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)


@seeded
@given(texts)
def test_redacting_twice_changes_nothing(text):
    once = REDACTOR.redact(text)
    assert Redactor().redact(once) == once


@seeded
@given(texts)
def test_findings_are_in_order_and_are_all_that_changes(text):
    rebuilt, position = "", 0
    for finding in REDACTOR.scan(text):
        assert position <= finding.start < finding.end <= len(text)
        rebuilt += f"{text[position : finding.start]}[REDACTED:{finding.type}]"
        position = finding.end
    assert rebuilt + text[position:] == REDACTOR.redact(text)


@seeded
@given(texts, texts)
def test_a_key_is_found_whatever_surrounds_it(before, after):
    before, after = before.replace(KEY, ""), after.replace(KEY, "")
    assert KEY[8:] not in REDACTOR.redact(f"{before} {KEY} {after}")


def test_an_earlier_line_does_not_change_how_a_sentence_is_read():
    assert "falcon" not in REDACTOR.redact(
        "Le mot de passe par défaut est falcon.\n\nNothing more to add here.\n\n" * 12
    )


def test_a_repeated_line_is_redacted_like_the_first():
    for case in load("development", draws=1)[::5]:
        line = f"{case.text}\n\nNothing more to add here.\n\n"
        assert len(REDACTOR.scan(line * 12)) >= 12 * len(REDACTOR.scan(line)), case.text


def test_a_finding_holds_no_secret():
    assert REDACTOR.scan(f"Use {KEY}.") == [Finding("OPENAI_KEY", 4, 4 + len(KEY))]
    assert placeholder_types(REDACTOR.redact(f"{KEY}, PIN 4821")) == ["OPENAI_KEY", "PIN"]


def test_patterns_and_allow_list():
    redactor = Redactor(
        patterns={"BADGE": r"badge (?P<secret>\d+)", "ROOM": re.compile(r"[A-Z]{4}\b")},
        allow=[re.compile(r"0+")],
    )
    once = redactor.redact("badge 12, badge 000, WXYZ, ok")
    assert once == "badge [REDACTED:BADGE], badge 000, [REDACTED:ROOM], ok"
    assert redactor.redact(once) == once
    assert Redactor(allow=[KEY]).redact(f"OPENAI_API_KEY={KEY}") == f"OPENAI_API_KEY={KEY}"
    assert Redactor(patterns=[r"ACME-\d+"]).redact("See ACME-12") == "See [REDACTED:CUSTOM]"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"patterns": "abc"}, TypeError, "takes a list"),
        ({"patterns": ["("]}, ValueError, "not a regular expression"),
        ({"patterns": {"bad name": "x"}}, ValueError, "cannot name a placeholder"),
        ({"allow": [1]}, TypeError, "allow takes"),
        ({"entities": ["PERSON"]}, ValueError, "No recognizer for PERSON"),
        ({"analyzer": object()}, TypeError, "AnalyzerEngine"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        Redactor(**options)


def test_too_long_a_text_is_refused():
    with pytest.raises(RedactionError, match="10,000,000") as caught:
        REDACTOR.redact(KEY + " " * MAX_CHARACTERS)
    assert KEY not in str(caught.value)


def test_a_failure_is_refused_without_quoting_the_text():
    class Broken:
        def analyze(self, text, **options):
            raise OSError(text)

    with pytest.raises(RedactionError, match="OSError") as caught:
        Redactor(analyzer=Broken()).redact(KEY)
    assert KEY not in str(caught.value)
    assert caught.value.__cause__ is caught.value.__context__ is None


def test_more_entities_need_no_network_and_cross_windows(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: pytest.fail("Reached for the network"))
    redactor = Redactor(entities=["EMAIL_ADDRESS", "PHONE_NUMBER", "IP_ADDRESS"])
    line = "Write to ann@example.org, ring +33 6 12 34 56 78, ping 203.0.113.9. "
    hidden = "Write to [REDACTED:EMAIL_ADDRESS], ring [REDACTED:PHONE_NUMBER], ping [REDACTED:IP_ADDRESS]. "

    assert redactor.redact(line * 70 + "\ud800") == hidden * 70 + "\ud800"
    assert REDACTOR.redact(line) == line
    assert redactor.redact("4111 1111 1111 1111") == "4111 1111 1111 1111"


def test_a_users_own_analyzer():
    from presidio_analyzer import AnalyzerEngine, PatternRecognizer
    from presidio_analyzer.nlp_engine import NoOpNlpEngine

    engine = NoOpNlpEngine(models=[{"lang_code": "en", "model_name": "none"}])
    engine.load()
    analyzer = AnalyzerEngine(nlp_engine=engine)
    analyzer.registry.add_recognizer(PatternRecognizer("PROJECT", deny_list=["Bluebird"]))

    assert Redactor(entities=["PROJECT"], analyzer=analyzer).redact("On Bluebird") == "On [REDACTED:PROJECT]"


def test_an_ordinary_message_does_not_import_presidio():
    script = (
        "import sys; from langgraph_souvenir.core.redaction import Redactor;"
        f"Redactor().redact('Order 1234567 of 2024-03-01, my PIN is 4821, {KEY}');"
        "sys.exit('presidio_analyzer' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_threads_share_a_redactor():
    texts = [case.text for case in load("development", draws=1)[::5]] * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Redactor().redact, texts)) == [REDACTOR.redact(text) for text in texts]
