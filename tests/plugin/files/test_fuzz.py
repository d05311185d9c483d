"""Whatever a file holds, it is read or refused with a reason. What is read can be stored."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from langchain_core.embeddings import DeterministicFakeEmbedding

from langgraph_souvenir import Memory, Redactor
from langgraph_souvenir.files import export_file, import_file
from langgraph_souvenir.files.readers.found import FileError, tidied
from langgraph_souvenir.files.reading import read_file
from tests.support.basics import assistant, user
from tests.support.logs import CHATGPT, CLAUDE, CLAUDE_MEMORY, MEM0, SESSIONS
from tests.support.transcripts import TRANSCRIPTS

REDACT = Redactor().redact
CALL = {"id": "1", "function": {"name": "shell", "arguments": "{}"}}
LOG = {
    "thread_id": "t",
    "messages": [
        user([{"type": "text", "text": "I live in Lyon."}], timestamp=1710513000, name="Ann", id="1"),
        assistant(None, tool_calls=[CALL]),
        {"type": "tool", "data": {"content": "done", "tool_call_id": "1"}},
    ],
}
WORDS = [
    "role",
    "user",
    "content",
    "text",
    "type",
    "messages",
    "tool",
    "date",
    "time",
    "parts",
    "lc",
    "id",
    "",
]
TEXTS = (
    st.text(st.characters(), max_size=12)
    | st.text("0123456789-:/T+. ZPM", max_size=26)
    | st.sampled_from(WORDS)
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | st.just("\ud800\0"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=6,
)


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )


def slots(value):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


def damaged(data, sample):
    copy = json.loads(json.dumps(sample))
    places = slots(copy)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(VALUES)
    return json.dumps(copy).encode()


def attempt(content, name, action):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        try:
            return action(path)
        except FileError as error:
            assert str(error).startswith(name) and "imported" in str(error)
            return None


def read(content, name="log.json"):
    return attempt(content, name, lambda path: read_file(path, REDACT, owner="ann"))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("fuzz"), embeddings=DeterministicFakeEmbedding(size=8)) as memory:
        yield memory


@pytest.fixture(scope="module")
def archive(store, tmp_path_factory):
    store.observe([user("I live in Lyon."), user("I live in Nantes now.")], user_id="first")
    export_file(store, path := tmp_path_factory.mktemp("export") / "first.json", user_id="first")
    return json.loads(path.read_text())


@seeded(400)
@given(
    st.data(), st.sampled_from([LOG, CHATGPT, CLAUDE, CLAUDE_MEMORY, SESSIONS, MEM0, *TRANSCRIPTS.values()])
)
def test_damaged_logs(data, sample):
    contents = read(damaged(data, sample))
    assert contents is None or contents.size


@seeded(200)
@given(st.integers(0, 400), st.integers(0, 9), st.binary(max_size=4), st.sampled_from(["utf-8", "utf-16"]))
def test_damaged_bytes(at, length, junk, encoding):
    whole = "\n".join(map(json.dumps, LOG["messages"])).encode(encoding)
    contents = read(whole[:at] + junk + whole[at + length :])
    assert contents is None or contents.size <= len(LOG["messages"])


@seeded(150)
@given(
    st.lists(st.sampled_from(["# ", "## ", "- ", "\n", "---\n", "date: ", "```", "> ", "2024-13-01"]) | TEXTS)
)
def test_any_notes(pieces):
    contents = read("".join(pieces).encode(errors="replace"), "notes.md")
    assert contents is None or all(note.text.strip() for note in contents.conversations[0].messages)


@seeded(100)
@given(
    st.lists(
        st.text(st.characters(exclude_characters="\r")).map(str.strip).filter(bool), min_size=1, max_size=4
    )
)
def test_any_words_come_through_json_lines(said):
    content = "\n".join(json.dumps(user(text), ensure_ascii=False) for text in said)
    [conversation] = read(content.encode(errors="backslashreplace")).conversations
    assert [message.text for message in conversation.messages] == list(map(tidied, said))


@seeded(120)
@given(st.data())
def test_what_is_read_can_be_stored_and_recalled(store, archive, data):
    content = damaged(data, data.draw(st.sampled_from([LOG, MEM0, archive, archive])))
    name = f"user-{len(store.users())}"
    imported = attempt(content, "log.json", lambda path: import_file(store, path, user_id=name))
    assert all(hit.record.user_id == name for hit in store.recall("I live in Lyon", user_id=name))
    assert imported or not store.records(user_id=name)
