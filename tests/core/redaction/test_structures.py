import base64
import copy
import json
import random
import string
from collections import deque, namedtuple
from dataclasses import dataclass

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import has_placeholder, redact_value

RANDOM = random.Random(0)
KEY, OTHER_KEY = ("ghp_" + "".join(RANDOM.choices(string.ascii_letters + string.digits, k=36)) for _ in "ab")
OPAQUE = base64.b64encode(RANDOM.randbytes(48)).decode()
HIDDEN, PASSWORD = "[REDACTED:GITHUB_TOKEN]", "[REDACTED:PASSWORD]"
REDACTOR = Redactor()
Pair = namedtuple("Pair", "user password")


@dataclass(frozen=True, slots=True)
class Settings:
    api_key: str
    retries: int = 3


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"password": "hunter2", "user": "ann"}, {"password": PASSWORD, "user": "ann"}),
        ({"pin": 4821, "port": 5432}, {"pin": "[REDACTED:PIN]", "port": 5432}),
        ({"name": "DB_PASSWORD", "value": "tulip"}, {"name": "DB_PASSWORD", "value": PASSWORD}),
        (
            {"headers": {"Authorization": "Token a1b2c3d4e5"}},
            {"headers": {"Authorization": "Token [REDACTED:AUTHORIZATION]"}},
        ),
        (["psql", "--password", "tulip"], ["psql", "--password", PASSWORD]),
        ([("password", "tulip")], [("password", PASSWORD)]),
        (Pair("ann", "tulip"), Pair("ann", PASSWORD)),
        (Settings(KEY), Settings(HIDDEN)),
        (
            {"id": KEY, "signature": f"def f(key='{KEY}')"},
            {"id": HIDDEN, "signature": f"def f(key='{HIDDEN}')"},
        ),
        ({KEY: 1, OTHER_KEY: 2}, {HIDDEN: 1, f"{HIDDEN} (1)": 2}),
        ([deque([KEY]), {KEY}, KEY.encode()], [deque([HIDDEN]), {HIDDEN}, HIDDEN.encode()]),
        (Document(KEY, id="1", metadata={"note": KEY}), Document(HIDDEN, id="1", metadata={"note": HIDDEN})),
    ],
)
def test_values(value, expected):
    original = copy.deepcopy(value)
    redacted = redact_value(REDACTOR, value)

    assert redacted == expected
    assert value == original
    assert redact_value(REDACTOR, redacted) is redacted
    assert has_placeholder(redacted)
    assert not has_placeholder(value)


def test_a_clean_value_is_returned_itself():
    value = {"max_tokens": 4096, "next_cursor": OPAQUE, "properties": {"password": {"type": "string"}}}
    assert redact_value(REDACTOR, value) is value


def test_a_value_that_contains_itself_is_refused():
    value = []
    value.append(value)
    with pytest.raises(RedactionError, match="nested over 100"):
        redact_value(REDACTOR, value)


def calling(name):
    arguments = {"token": KEY, "signature": KEY, "password": "tulip"}
    function = {"name": name, "arguments": json.dumps(arguments)}
    return AIMessage(
        [{"type": "tool_use", "id": OPAQUE, "name": name, "input": arguments}],
        tool_calls=[{"name": name, "args": arguments, "id": OPAQUE}],
        invalid_tool_calls=[{"name": name, "args": f'{{"token": "{KEY}', "id": "2", "error": None}],
        additional_kwargs={"tool_calls": [{"id": OPAQUE, "type": "function", "function": function}]},
    )


def test_every_copy_of_a_tool_call():
    message = redact_value(REDACTOR, calling("deploy"))

    assert KEY not in repr(message)
    assert "tulip" not in repr(message)
    assert message.tool_calls[0]["id"] == message.content[0]["id"] == OPAQUE
    copied = json.loads(message.additional_kwargs["tool_calls"][0]["function"]["arguments"])
    assert copied == message.tool_calls[0]["args"] == message.content[0]["input"]


def test_results_artifacts_and_metadata():
    message = ToolMessage(KEY, tool_call_id=OPAQUE, artifact={"raw": [KEY]}, response_metadata={"url": KEY})
    redacted = redact_value(REDACTOR, message)

    assert KEY not in repr(redacted)
    assert (redacted.id, redacted.tool_call_id) == (message.id, OPAQUE)


def test_exempt_tools():
    for message in (calling("vault"), ToolMessage(KEY, name="vault", tool_call_id="1")):
        assert redact_value(REDACTOR, message, exempt_tools=["vault"]) is message
        assert KEY not in repr(redact_value(REDACTOR, message, exempt_tools=["other"]))
    assert redact_value(REDACTOR, HumanMessage(KEY, name="vault"), exempt_tools=["vault"]).content == HIDDEN


@pytest.mark.parametrize(
    "block",
    [
        {"type": "thinking", "thinking": f"They gave {KEY}", "signature": OPAQUE},
        {"type": "reasoning", "reasoning": f"They gave {KEY}", "extras": {"signature": OPAQUE}},
        {"type": "redacted_thinking", "data": OPAQUE},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": OPAQUE},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": OPAQUE}},
        {"type": "image", "base64": OPAQUE, "mime_type": "image/png"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64," + OPAQUE * 200_000}},
        {"type": "input_audio", "input_audio": {"data": OPAQUE, "format": "wav"}},
    ],
    ids=lambda block: block["type"],
)
def test_signed_fields_and_media_pass_untouched(block):
    redacted = redact_value(REDACTOR, AIMessage([block, {"type": "text", "text": OPAQUE}]))
    assert redacted.content == [block, {"type": "text", "text": "[REDACTED:SECRET]"}]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "thinking", "thinking": KEY},
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": KEY}},
        {"format": "env", "data": KEY},
    ],
)
def test_unsigned_reasoning_and_text_documents_are_redacted(block):
    assert KEY not in repr(redact_value(REDACTOR, AIMessage([block])))
