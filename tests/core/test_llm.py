import json
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph

from langgraph_souvenir.core.llm import Model, ModelError, TooLongError, Usage
from langgraph_souvenir.core.loose_json import JsonReply, read_json
from tests.support.providers import APIS, INPUT_TOKENS, OUTPUT_TOKENS, Provider, Reply

SCHEMA = {"type": "object"}


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def waits():
    return []


@pytest.fixture
def model(provider, api, waits):
    return Model(provider.client(api), sleep=waits.append)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_reply_is_returned_and_counted(provider, api, streaming):
    provider.script(Reply("Hello there", thinking="Let me see"))
    model = Model(provider.client(api, streaming=streaming))
    assert model.ask("Be {brief}.", "Hi \ud800") == "Hello there"
    assert provider.requests[0].messages == [("system", "Be {brief}."), ("user", "Hi ?")]
    assert model.usage == Usage(1, INPUT_TOKENS, OUTPUT_TOKENS)


@pytest.mark.parametrize("streaming", [False, True])
def test_json_may_come_as_a_tool_call(provider, api, streaming):
    provider.script(Reply(tool_calls=[("save", {"facts": ["a"]})]))
    model = Model(provider.client(api, streaming=streaming))
    assert model.ask_json("", "Hi", SCHEMA) == JsonReply({"facts": ["a"]})


def test_transient_failures_are_retried_after_the_wait_asked_for(provider, model, waits):
    provider.script(
        Reply(status=429, headers={"Retry-After": 17}), Reply(status=529), Reply(body=b"<h"), "Fine"
    )
    assert model.ask("x", "y") == "Fine"
    assert waits[0] == 17
    assert len(waits) == 3
    assert min(waits) >= 1


@pytest.mark.parametrize(
    "wrap", [lambda chat: chat, lambda chat: chat.bind(stop=["x"]).with_config(tags=["a"])]
)
def test_retries_do_not_multiply_and_the_users_client_keeps_its_own(provider, api, waits, wrap):
    provider.script(Reply(status=429, headers={"retry-after-ms": 1}))
    chat = provider.client(api, max_retries=2)
    with pytest.raises(ModelError, match="429"):
        Model(wrap(chat), attempts=4, sleep=waits.append).ask("x", "y")
    assert len(provider.requests) == 4
    with pytest.raises(Exception, match="429"):
        chat.invoke("y")
    assert len(provider.requests) == 4 + 3


def test_fallbacks_are_each_tried_once_an_attempt(provider, waits):
    provider.script(Reply(status=500), "Fine")
    assert Model(provider.openai().with_fallbacks([provider.anthropic()])).ask("x", "y") == "Fine"
    assert [request.api for request in provider.requests] == ["openai", "anthropic"]


@pytest.mark.parametrize("reply", [Reply(status=401), Reply(status=429, headers={"Retry-After": 3600})])
def test_what_waiting_cannot_fix_is_not_retried(provider, model, reply):
    provider.script(reply)
    with pytest.raises(ModelError, match=str(reply.status)):
        model.ask("x", "y")
    assert len(provider.requests) == 1


def test_an_error_never_carries_the_prompt(provider, model):
    provider.script(lambda request: Reply(f"Bad input: {request.last}", status=400))
    private = "my diagnosis"
    with pytest.raises(ModelError) as caught:
        model.ask("x", private)
    assert private not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


def test_a_slow_reply_times_out_and_is_retried(provider, api, waits):
    provider.script("Warm", Reply("Late", delay=30), "Prompt")
    chat = provider.client(api)
    chat.invoke("x")
    assert Model(chat, timeout=0.5, sleep=waits.append).ask("x", "y") == "Prompt"


def test_a_client_without_a_timeout_is_left_behind():
    release = threading.Event()
    with pytest.raises(ModelError, match="Timeout"):
        Model(RunnableLambda(lambda _: release.wait()), timeout=0.05, attempts=1).ask("x", "y")
    release.set()


@pytest.mark.parametrize(
    "reply", [Reply(""), Reply("<think>Hm</think>"), Reply(body=b"{}"), Reply(body=b"null")]
)
def test_a_reply_with_nothing_in_it_is_an_error(provider, model, reply):
    provider.script(reply)
    with pytest.raises(ModelError):
        model.ask("x", "y")
    with pytest.raises(ModelError):
        model.ask_json("x", "y", SCHEMA)


def test_a_reply_without_json_is_asked_for_again(provider, model):
    provider.script("Nothing comes to mind.", '{"facts": []}')
    assert model.ask_json("x", "y", SCHEMA) == JsonReply({"facts": []})


def test_the_caller_learns_that_a_reply_was_cut(provider, model):
    provider.script(Reply('{"facts": [{"text": "a"}, {"text": "b", "themes": ["c"', cut=True))
    assert model.ask_json("x", "y", SCHEMA) == JsonReply({"facts": [{"text": "a"}]}, cut=True)
    with pytest.raises(TooLongError):
        model.ask("x", "y")


def test_counters_add_up_across_threads(model):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.ask("x", "y"), range(12)))
    assert model.usage == Usage(12, 12 * INPUT_TOKENS, 12 * OUTPUT_TOKENS)


def test_a_running_graph_neither_streams_nor_hears_the_call(model):
    class Listener(BaseCallbackHandler):
        calls = 0

        def on_chat_model_start(self, *_, **__):
            self.calls += 1

    def node(state):
        model.ask("x", "y")
        return {"messages": FakeListChatModel(responses=["Hi"]).invoke("x")}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    listener = Listener()
    chunks = graph.stream({"messages": []}, {"callbacks": [listener]}, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == "Hi"
    assert (listener.calls, model.usage.calls) == (1, 1)


def test_fake_models_work_and_running_out_is_an_error():
    model = Model(GenericFakeChatModel(messages=iter(['Sure: ["a"]'])))
    assert model.ask_json("x", "y", SCHEMA).value == ["a"]
    with pytest.raises(ModelError):
        model.ask("x", "y")


def test_a_model_can_be_named(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("OPENAI_API_BASE", f"{provider.url}/v1")
    assert Model("openai:scripted").ask("x", "y") == "OK"


@pytest.mark.parametrize(
    ("module", "advice"),
    [("langchain.chat_models", r"souvenir\[langchain\]"), ("langchain_groq", "langchain-groq")],
)
def test_a_missing_package_is_named(monkeypatch, module, advice):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelError, match=advice):
        Model("groq:any")


def test_what_is_no_model_is_refused():
    with pytest.raises(TypeError, match="not int"):
        Model(3)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('From [1] and {this}:\n```json\n{"a": ["}"]}\n```\nHope that helps []!', {"a": ["}"]}),
        ('{"a": [1, 2,], // two\n "b": "http://x,]",}', {"a": [1, 2], "b": "http://x,]"}),
        ("{'a': ['b'], 'c': None}", {"a": ["b"], "c": None}),
        ('{"a": "two\nlines"}', {"a": "two\nlines"}),
        ('{"text": "a"}\n{"text": "b"}', [{"text": "a"}, {"text": "b"}]),
        ("[]", []),
    ],
)
def test_json_is_read_as_models_write_it(text, value):
    assert read_json(text) == JsonReply(value)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.fixed_dictionaries({"text": st.text(max_size=6), "n": st.lists(st.integers())})), st.data()
)
def test_a_cut_anywhere_keeps_only_whole_items(items, data):
    whole = json.dumps({"facts": items})
    reply = read_json(whole[: data.draw(st.integers(1, len(whole) - 1))])
    kept = reply.value.get("facts", [])
    assert reply.cut
    assert kept == items[: len(kept)]


@pytest.mark.parametrize(("status", "calls"), [(500, 4), (429, 4), (400, 1)])
def test_a_status_is_read_from_an_error_shaped_like_botocores(status, calls):
    def fail(_):
        error = RuntimeError("An error occurred when calling the Converse operation")
        error.response = {"Error": {"Code": "Scripted"}, "ResponseMetadata": {"HTTPStatusCode": status}}
        raise error

    model = Model(RunnableLambda(fail), sleep=lambda _: None)
    with pytest.raises(ModelError, match=f"HTTP {status}"):
        model.ask("", "Hi")
    assert model.usage.calls == calls
