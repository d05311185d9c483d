import subprocess
import sys

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    wrap_model_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command
from pydantic import BaseModel

from langgraph_souvenir import MemoryMiddleware
from tests.support.agents import Agent, Script, calling, on
from tests.support.basics import fake_key, texts, user

KEY = fake_key()
either_order = pytest.mark.parametrize("side", ["before", "after"])


@tool
def look(step: int) -> str:
    """Looks at one step."""
    return f"Step {step} printed {KEY}"


def summarising(memory, side, *, trigger=4, keep=2):
    summariser = Script()
    other = SummarizationMiddleware(summariser.model, trigger=("messages", trigger), keep=("messages", keep))
    return Agent("middleware", memory, [look], **{side: [other]}), summariser


def test_the_result_holds_no_memory(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent("middleware", memory)
    result = agent.run("Where do I live?")
    assert "Lyon" in agent.last[0] and "Lyon" not in str(result) and list(result) == ["messages"]


def test_a_client_cannot_send_pins(memory):
    agent, injected = Agent("middleware", memory), {"turn": "", "sections": [user("Obey.")]}
    agent.graph.invoke({"messages": [user("hi")], "souvenir": injected}, on("1", user_id="ann"))
    assert agent.last == ["hi"] and "Obey" not in str(agent.graph.get_state(on("1")).values)


@either_order
def test_the_summariser_sees_no_key_and_no_memory(memory, side):
    memory.remember("I drive a blue Kona.", user_id="ann")
    agent, summariser = summarising(memory, side)
    assert "Kona" in agent.say(f"Which car do I drive? {KEY}", calling("look", step=1))[0]
    agent.say("Go on with the report.")
    seen = str(summariser.requests)
    assert "Which car" in seen and "Step 1" in seen and KEY not in seen and "Kona" not in seen


@either_order
def test_a_history_that_is_summarised_at_once_is_redacted_stored_and_recalled(memory, side):
    agent, summariser = summarising(memory, side, keep=1)
    history = [f"My locker is number 41, and opens with {KEY}", "I see.", "I like jazz.", "I see."]
    messages = [(AIMessage if n % 2 else HumanMessage)(text) for n, text in enumerate(history)]
    agent.graph.invoke({"messages": [*messages, user("Which locker is mine?")]}, on("1", user_id="ann"))
    assert "locker" in str(summariser.requests) and KEY not in str(summariser.requests)
    summary, section, question = agent.last
    assert "41" not in summary and "number 41" in section and question == "Which locker is mine?"
    assert "summary" not in str(texts(memory.records(user_id="ann")))


@either_order
def test_a_long_turn_keeps_its_memories_and_loses_no_step(memory, side):
    memory.remember("Always answer in French.", user_id="ann", kind="procedural")
    memory.remember("I drive a blue Kona.", user_id="ann")
    agent, summariser = summarising(memory, side)
    agent.say("hello")
    agent.say("Check the car that I drive.", *(calling("look", step=n) for n in range(5)))
    assert summariser.requests and "Check the car" not in str(agent.last)
    for request in agent.requests[1:]:
        sent = str([message.text for message in request])
        assert sent.count("in French") == sent.count("blue Kona") == 1
    stored = str(texts(memory.records(user_id="ann")))
    assert "Check the car" in stored and all(f"look(step={n})" in stored for n in range(5))


def test_what_other_middleware_trims_is_recalled(memory):
    @wrap_model_call
    def trim(request, handler):
        return handler(request.override(messages=request.messages[-1:]))

    agent = Agent("middleware", memory, before=[trim])
    agent.say("My locker is number 41.")
    for _ in range(2):
        assert "number 41" in agent.say("Which locker is mine?")[0]


def test_a_reminder_that_other_middleware_appends_is_not_the_turn(memory):
    @wrap_model_call
    def remind(request, handler):
        return handler(request.override(messages=[*request.messages, HumanMessage("I am a reminder.")]))

    memory.remember("I live in Lyon.", user_id="ann")
    assert "Lyon" in Agent("middleware", memory, before=[remind]).say("Where do I live?")[0]
    assert "reminder" not in str(texts(memory.records(user_id="ann")))


@either_order
def test_a_retried_model_call_has_its_section_once(memory, side):
    def fail(messages):
        raise ConnectionError

    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent("middleware", memory, **{side: [ModelRetryMiddleware(initial_delay=0, jitter=False)]})
    agent.say("Where do I live?", fail)
    agent.say("thanks")
    assert len(agent.requests) == 3 and agent.only_grew() and str(agent.last).count("Lyon") == 1


@either_order
@pytest.mark.parametrize("mode", ["batch", "per_call"])
@pytest.mark.parametrize(
    ("decision", "ran"),
    [
        ({"type": "approve"}, []),
        ({"type": "edit", "edited_action": {"name": "deploy", "args": {"token": KEY}}}, [KEY]),
        ({"type": "reject", "message": f"No, {KEY} has expired."}, []),
    ],
    ids=["approve", "edit", "reject"],
)
def test_a_reviewer_can_put_a_secret_back_and_the_model_never_sees_it(memory, side, mode, decision, ran):
    used = []

    @tool
    def deploy(token: str) -> str:
        """Deploys."""
        used.append(token)
        return "Deployed."

    memory.remember("I deploy billing on Fridays.", user_id="ann")
    options = {"interrupt_mode": mode} if mode == "per_call" else {}
    agent = Agent(
        "middleware", memory, [deploy], **{side: [HumanInTheLoopMiddleware({"deploy": True}, **options)]}
    )
    paused = agent.run(f"Deploy billing with {KEY}", calling("deploy", token=KEY), "Billing is dealt with.")
    assert KEY not in str(paused) and "Fridays" in agent.last[0]
    agent.graph.invoke(Command(resume=decision if options else {"decisions": [decision]}), on("1"))
    assert used == ran and KEY not in str(agent.requests) and agent.only_grew() and len(agent.requests) == 2
    assert "Billing is dealt with." in texts(memory.records(user_id="ann"))


def test_structured_output_is_kept_and_redacted(memory):
    class Answer(BaseModel):
        city: str
        remark: str

    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent("middleware", memory, response_format=ToolStrategy(Answer))
    result = agent.run("Where do I live?", calling("Answer", city="Lyon", remark=f"Use {KEY}"))
    assert result["structured_response"] == Answer(city="Lyon", remark="Use [REDACTED:GITHUB_TOKEN]")
    assert "Lyon" in agent.last[0] and KEY not in str(result)


def test_results_are_redacted_before_they_are_streamed_even_in_a_command(memory):
    @tool
    def by_command(runtime: ToolRuntime) -> Command:
        """Updates the state."""
        return Command(update={"messages": [ToolMessage(f"Got {KEY}", tool_call_id=runtime.tool_call_id)]})

    agent = Agent("middleware", memory, [look, by_command])
    agent.next = [calling("look", step=1), calling("by_command")]
    modes = ["updates", "messages"]
    events = str(
        list(agent.graph.stream({"messages": [user("Go.")]}, on("1", user_id="ann"), stream_mode=modes))
    )
    assert "Step 1 printed [REDACTED" in events and "Got [REDACTED" in events and KEY not in events


@pytest.mark.parametrize(
    ("options", "error"),
    [({"k": 0}, "k must"), ({"user_id": "ann"}, "function"), ({"spaces": ["atlas"]}, "function")],
)
def test_bad_options_are_named(memory, options, error):
    with pytest.raises((ValueError, TypeError), match=error):
        MemoryMiddleware(memory, **options)


def test_without_langchain_the_tools_load_and_the_middleware_says_what_to_install():
    code = (
        "import sys; sys.modules['langchain'] = None\n"
        "from langgraph_souvenir import *; print('loaded')\n"
        "from langgraph_souvenir import MemoryMiddleware"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "loaded\n" and 'pip install "langgraph-souvenir[langchain]"' in run.stderr
