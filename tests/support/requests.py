"""Checks a request against the provider SDK's own types, and the order of messages that its API asks for."""

from functools import cache
from itertools import pairwise

from pydantic import TypeAdapter

_KEYS = {
    "openai": {"role", "content", "name", "tool_calls", "tool_call_id"},
    "anthropic": {"role", "content"},
}


def check_request(api, body):
    messages = body["messages"]
    for message in messages:
        assert set(message) <= _KEYS[api]
        _consume(_adapter(api).validate_python(message))
    assert messages[-1]["role"] in ("user", "tool")
    assert all(message["role"] not in ("system", "developer") for message in messages[1:])
    for tool in body.get("tools", ()):
        schema = tool["input_schema"] if api == "anthropic" else tool["function"]["parameters"]
        assert schema["type"] == "object" and not {"runtime", "user_id"} & set(schema["properties"])
    (_check_openai if api == "openai" else _check_anthropic)(messages)


def _check_openai(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = {call["id"] for call in message.get("tool_calls", ())}
    assert not waiting


def _check_anthropic(messages):
    assert messages[0]["role"] == "user" and all(message["content"] for message in messages)
    for one, following in pairwise(messages):
        assert one["role"] != following["role"]
        calls = {block["id"] for block in _blocks(one) if block["type"] == "tool_use"}
        assert {block.get("tool_use_id") for block in _blocks(following)[: len(calls)]} == calls
        assert all(block["signature"] == "signed" for block in _blocks(one) if block["type"] == "thinking")


def _blocks(message):
    return [] if isinstance(message["content"], str) else message["content"]


@cache
def _adapter(api):
    if api == "openai":
        from openai.types.chat import ChatCompletionMessageParam as Message
    else:
        from anthropic.types import MessageParam as Message
    return TypeAdapter(Message)


def _consume(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        value = value.values()
    if not isinstance(value, str) and hasattr(value, "__iter__"):
        for item in value:
            _consume(item)
