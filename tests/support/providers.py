"""A scripted loopback server that the real OpenAI and Anthropic clients can talk to.

    with Provider(Reply(status=429), "Hello") as provider:
        provider.client("anthropic").invoke("Hi")
        assert len(provider.requests) == 2

A step of the script is a `Reply`, a text, or a function from a `Request` to either. The last step repeats.

Two options make it refuse requests as real servers do. With `binds_thinking`, an Anthropic thinking block is
valid only after the system prompt, tools and messages that it was made after. With `alternates`, as under
the chat templates of Gemma and Mistral, two user messages cannot follow each other.
"""

import hashlib
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

APIS = ("openai", "anthropic")
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7  # what every reply says it used


@dataclass
class Reply:
    text: str = ""
    tool_calls: list = field(default_factory=list)  # (name, arguments) pairs
    thinking: str = ""  # Anthropic only
    signature: str = "signed"
    cut: bool = False  # stopped by the token limit
    status: int = 200  # with any other, `text` is the error's message
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body: bytes | None = None  # sent as it is, in place of a well-formed reply


@dataclass
class Request:
    api: str
    body: dict
    number: int

    @property
    def messages(self):
        """(role, text) pairs, the system prompt first under either API."""
        system = [("system", _text(self.body["system"]))] if self.body.get("system") else []
        return system + [
            (message["role"], _text(message.get("content"))) for message in self.body["messages"]
        ]

    @property
    def system(self):
        return "\n".join(text for role, text in self.messages if role in ("system", "developer"))

    @property
    def last(self):
        return self.messages[-1][1]

    @property
    def text(self):
        return "\n".join(text for _, text in self.messages)


class Provider:
    def __init__(self, *script, binds_thinking=False, alternates=False):
        self._binds_thinking, self._alternates = binds_thinking, alternates
        self.requests = []
        self._script = list(script) or ["OK"]
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *steps):
        """Replace what is left of the script."""
        with self._lock:
            self._script = list(steps)

    def client(self, api, **options):
        return {"openai": self.openai, "anthropic": self.anthropic}[api](**options)

    def openai(self, **options):
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(**{"model": "scripted", "base_url": f"{self.url}/v1", "api_key": "none", **options})

    def anthropic(self, **options):
        from langchain_anthropic import ChatAnthropic

        defaults = {"model": "scripted", "base_url": self.url, "api_key": "none", "max_tokens": 4096}
        return ChatAnthropic(**{**defaults, **options})

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def answer(self, api, body):
        with self._lock:
            request = Request(api, body, len(self.requests))
            self.requests.append(request)
            step = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        step = step(request) if callable(step) else step
        reply = Reply(step) if isinstance(step, str) else step
        self._closing.wait(reply.delay)
        if self._alternates and any(a == b == "user" for (a, _), (b, _) in pairwise(request.messages)):
            return request, Reply("Conversation roles must alternate.", status=400)
        if self._binds_thinking:
            for number, message in enumerate(body["messages"]):
                for block in _blocks(message["content"]):
                    if block["type"] == "thinking" and block["signature"] != _signature(body, number):
                        return request, Reply(f"messages.{number}: the prefix has changed.", status=400)
            reply = replace(reply, signature=_signature(body, len(body["messages"])))
        return request, reply


def _signature(body, count):
    """A hash of all that precedes message number `count`."""
    messages = [(message["role"], _blocks(message["content"])) for message in body["messages"][:count]]
    prefix = [_blocks(body.get("system") or []), body.get("tools"), messages]
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = "openai" if "/chat/completions" in self.path else "anthropic"
        request, reply = self.server.provider.answer(api, body)
        content_type, payload = _encoded(request, reply)
        with suppress(ConnectionError):  # the client timed out and left
            self.send_response(reply.status)
            headers = {"Content-Type": content_type, "Content-Length": len(payload), **reply.headers}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


def _encoded(request, reply):
    if reply.body is not None:
        return "application/json", reply.body
    if reply.status != 200:
        error = {"type": "error", "error": {"type": "scripted_error", "message": reply.text or "Scripted."}}
        return "application/json", json.dumps(error).encode()
    build, events = (_openai, _openai_events) if request.api == "openai" else (_anthropic, _anthropic_events)
    whole = build(reply, request.number)
    if request.body.get("stream"):
        return "text/event-stream", "".join(events(whole)).encode()
    return "application/json", json.dumps(whole).encode()


def _openai(reply, number):
    message = {"role": "assistant", "content": reply.text}
    for index, (name, arguments) in enumerate(reply.tool_calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": f"call_{number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    finish = "length" if reply.cut else "tool_calls" if reply.tool_calls else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {**usage, "total_tokens": sum(usage.values())},
    }


def _openai_events(whole):
    def chunk(delta, finish=None, usage=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        data = {**whole, "object": "chat.completion.chunk", "choices": choices, "usage": usage}
        return f"data: {json.dumps(data)}\n\n"

    (choice,) = whole["choices"]
    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": piece}) for piece in _pieces(choice["message"]["content"]))
    yield from (chunk({"tool_calls": [call]}) for call in choice["message"].get("tool_calls", []))
    yield chunk({}, choice["finish_reason"], whole["usage"])
    yield "data: [DONE]\n\n"


def _anthropic(reply, number):
    blocks = (
        [{"type": "thinking", "thinking": reply.thinking, "signature": reply.signature}]
        if reply.thinking
        else []
    )
    blocks += [{"type": "text", "text": reply.text}] if reply.text else []
    for index, (name, arguments) in enumerate(reply.tool_calls):
        blocks.append({"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments})
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": blocks,
        "stop_reason": "max_tokens" if reply.cut else "tool_use" if reply.tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _anthropic_events(whole):
    def event(name, **data):
        return f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"

    yield event("message_start", message={**whole, "content": [], "stop_reason": None})
    for index, block in enumerate(whole["content"]):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        elif block["type"] == "thinking":
            start = {**block, "thinking": "", "signature": ""}
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]
        else:
            start = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        yield event("content_block_start", index=index, content_block=start)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield event("message_delta", delta=stop, usage=whole["usage"])
    yield event("message_stop")


def _pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def _text(content):
    if isinstance(content, list):
        return "\n".join(_text(block.get("text") or block.get("content")) for block in content)
    return content or ""
