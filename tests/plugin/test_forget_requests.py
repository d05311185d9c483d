from pathlib import Path

import pytest

from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.records import Event
from langgraph_souvenir.engine.write.reconcile import stated
from langgraph_souvenir.tools.forget_requests import asks_to_forget
from tests.support.basics import START

LINES = Path(__file__).with_name("forget_requests.txt").read_text("utf-8").splitlines()[1:]


@pytest.mark.parametrize("line", LINES)
def test_a_request_to_delete_a_memory_is_told_from_its_look_alikes(line):
    verdict, memory, message = line.split(" | ")
    record = stated(describe(memory, said_at=START), "user", START, Event(START, "remembered", "user"))
    assert asks_to_forget(own_sentences(message), record, is_topic=False) == (verdict == "yes")
