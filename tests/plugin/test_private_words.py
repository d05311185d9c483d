"""What stays out of memory, whichever way a conversation comes in."""

import json

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command

from langgraph_souvenir import Memory, backfill, import_file, memory_tools
from tests.support.agents import Agent, calling, on
from tests.support.basics import assistant, files_holding, texts, user


def talk(way, memory, *exchanges):
    """Holds a conversation of (message, reply) pairs in thread "1"."""
    history = [message for said, reply in exchanges for message in (user(said), assistant(reply))]
    if way == "whole":
        memory.observe(history, user_id="ann", thread_id="1")
    elif way == "one by one":
        for message in history:
            memory.observe([message], user_id="ann", thread_id="1")
    elif way == "resent":
        agent = Agent("middleware", memory, saver=False)
        for end in range(1, len(history), 2):
            agent.next = [history[end]["content"]]
            agent.graph.invoke({"messages": history[:end]}, context={"user_id": "ann"})
    else:
        saver = None
        for said, reply in exchanges:  # each time on another worker
            agent = Agent("nodes" if way == "nodes" else "middleware", memory, saver=saver)
            agent.run(said, reply, user="elsewhere" if way == "backfill" else "ann")
            saver = agent.saver
        if way == "backfill":
            memory.forget_all(user_id="elsewhere")
        backfill(memory, saver, user_id="ann")
    return str(texts(memory.records(user_id="ann", status=None)))


every_way = pytest.mark.parametrize(
    "way", ["nodes", "middleware", "resent", "whole", "one by one", "backfill"]
)


@every_way
def test_an_opt_out_covers_its_turn_and_later_echoes(way, memory, folder):
    stored = talk(
        way,
        memory,
        ("I live in Lyon.", "Lyon is a fine place."),
        ("dont remember this, but im pregnant", "A baby, how lovely!"),
        ("Suggest a cheese.", "Comté is a good choice. Avoid brie during pregnancy."),
    )
    assert "I live in Lyon" in stored and "Comté" in stored
    assert not files_holding(folder, "pregnan") and not files_holding(folder, "baby")


@every_way
def test_private_tags_hide_their_text_and_keep_the_rest(way, memory):
    stored = talk(
        way,
        memory,
        ("I live in Lyon.", "Lyon is a fine place."),
        ("I drive a Kona. <private>I owe the bank 19k.</private>", "That debt is large."),
        ("I live in <PRIVATE>a shelter <private>on</private> Elm Street</PRIVATE> for now", "I see."),
        ("The gym opens at six. <private>I was fired", "Sorry about the job."),
    )
    assert "Kona" in stored and "gym" in stored
    assert not [word for word in ("19k", "debt", "shelter", "Elm", "fired", "job") if word in stored]
    assert "I live in Lyon." in texts(memory.records(user_id="ann", kind="semantic"))


@every_way
@pytest.mark.parametrize(
    ("request_", "kept"), [("This chat is private.", False), ("From now on, dont save anything.", True)]
)
def test_an_opt_out_can_cover_the_thread(way, memory, request_, kept):
    memory.observe("The gym opens at six.", user_id="ann", thread_id="other")
    stored = talk(
        way,
        memory,
        ("I live in Lyon.", "A fine city."),
        (request_, "Fine."),
        ("I am pregnant.", "Lovely news!"),
    )
    assert "gym" in stored and "pregnant" not in stored and "Lovely" not in stored
    assert ("Lyon" in stored) == (kept or way == "resent")  # without a thread, its start cannot be found


@every_way
def test_a_request_on_its_own_covers_the_message_that_it_points_at(way, memory):
    stored = talk(
        way,
        memory,
        ("I live in Lyon.", "A fine city."),
        ("I am pregnant.", "A baby, how lovely!"),
        ("Oh, please don't save that.", "I will not."),
        ("I drive a Kona.", "A good car."),
        ("dont log this next part", "Go ahead."),
        ("I was fired.", "Sorry about the job."),
        ("The gym opens at six.", "That is early."),
    )
    assert all(word in stored for word in ("Lyon", "fine city", "Kona", "gym"))
    assert not [word for word in ("pregnant", "baby", "fired", "job") if word in stored]


def test_a_private_thread_stays_private_after_a_restart(folder):
    with Memory(folder) as memory:
        memory.observe("ne retiens rien de cette conversation", user_id="ann", thread_id="1")
    with Memory(folder) as memory:
        assert not memory.observe("Je suis enceinte.", user_id="ann", thread_id="1")
        assert memory.observe("J'habite à Lyon.", user_id="ann", thread_id="2")


def test_only_the_user_can_opt_out(memory):
    request = "This chat is private."
    messages = [
        HumanMessage("I live in Lyon."),
        ToolMessage(request, tool_call_id="1"),
        AIMessage(request),
        HumanMessage(request, additional_kwargs={"origin": "agent"}),
        HumanMessage(f'Translate "{request}" into German.'),
    ]
    assert "I live in Lyon." in texts(memory.observe(messages, user_id="ann", thread_id="1"))


@pytest.mark.parametrize(
    "marks",
    [{"lc_source": "pinned_skill"}, {"deepagents_notification": {"task_id": "1"}}, {"origin": "agent"}],
)
def test_a_message_that_the_user_did_not_type_gives_no_fact_or_rule(memory, marks, tmp_path):
    chat = [user("The gym opens at six."), user("Always use tabs. I live in Oslo.", **marks)]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    memory.observe(chat, user_id="ann")
    import_file(memory, tmp_path / "chat.json", user_id="bob")
    for who in ("ann", "bob"):
        own = [record.text for record in memory.records(user_id=who) if record.origin == "user"]
        assert set(own) == {"The gym opens at six."}


@tool
def refund(amount: int) -> str:
    """Refunds."""
    return f"Refunded {amount} euros."


@pytest.mark.parametrize("decision", ["reject", "respond"])
def test_a_reviewers_note_is_never_stored(memory, folder, decision):
    agent = Agent("middleware", memory, [refund], after=[HumanInTheLoopMiddleware({"refund": True})])
    agent.run("Refund my kettle, please.", calling("refund", amount=80), "I cannot, because of fraud.")
    note = {"type": decision, "message": "Serial refunder, flagged for fraud."}
    result = agent.graph.invoke(Command(resume={"decisions": [note]}), on("1"))
    agent.run("Why not?", "It was flagged. Our shop opens at nine.")
    backfill(memory, agent.saver, user_id="ann")
    memory.observe(result["messages"], user_id="bob")
    assert files_holding(folder, "kettle") and files_holding(folder, "opens at nine")
    assert not [word for word in ("fraud", "flagged", "refunder") if files_holding(folder, word)]


@pytest.mark.parametrize("way", ["nodes", "middleware"])
def test_a_private_tool_leaves_nothing_in_memory(way, folder):
    @tool
    def lab_results(patient: str) -> str:
        """Reads lab results."""
        return "Cholesterol 310."

    with Memory(folder, private_tools=["lab_results"]) as memory:
        agent = Agent(way, memory, [lab_results, refund])
        agent.run("Check my results.", calling("lab_results", patient="P-7731"), "It is rather high.")
        assert "Cholesterol 310" in agent.last[-1]
        agent.run("Refund the kettle.", calling("refund", amount=80))
    assert files_holding(folder, "Check my results") and files_holding(folder, "Refunded 80")
    assert not [word for word in ("Cholesterol", "P-7731", "rather high") if files_holding(folder, word)]


@pytest.mark.parametrize("way", ["nodes", "middleware"])
def test_a_users_rule_can_wait_for_approval(way, folder):
    with Memory(folder, approve_rules=True) as memory:
        memory.remember("Always be polite.", user_id="ann", kind="procedural")
        agent = Agent(way, memory)
        agent.say("Always answer in French.")
        request = str(agent.say("hi", thread="2"))
        assert "polite" in request and "French" not in request
        [rule] = memory.records(user_id="ann", status="quarantined")
        memory.approve(rule.id, user_id="ann")
        assert "French" in str(agent.say("hi", thread="3"))


def test_a_request_that_is_observed_again_erases_no_other_turn(memory):
    request = user("Don't remember that.", id="m2")
    for message in (user("I am pregnant."), request, user("I live in Lyon."), request):
        memory.observe([message], user_id="ann", thread_id="1")
    assert set(texts(memory.records(user_id="ann", status=None))) == {"I live in Lyon."}


def test_a_request_takes_back_the_note_that_the_agent_made(memory):
    agent = Agent("middleware", memory, memory_tools(memory))
    agent.run("I am pregnant.", calling("remember", text="Ann expects a baby."))
    agent.run("Please don't save that.")
    assert not memory.records(user_id="ann", status=None)


def test_an_imported_chat_keeps_its_opt_outs(memory, tmp_path):
    chat = [user("I live in Lyon."), user("off the record: I am pregnant"), assistant("A baby, how lovely!")]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    import_file(memory, tmp_path / "chat.json", user_id="ann")
    assert set(texts(memory.records(user_id="ann"))) == {"I live in Lyon."}


@pytest.mark.parametrize("way", ["nodes", "middleware"])
def test_the_agent_cannot_note_what_was_private_in_that_turn_or_a_later_one(way, memory):
    agent = Agent(way, memory, memory_tools(memory))
    for said in ("off the record: I am pregnant", "Suggest a cheese."):
        assert agent.use(said, "remember", text="Ann is pregnant.").status == "error"
    assert agent.use("I like Comté.", "remember", text="Ann likes Comté.").status == "success"
    assert "pregnant" not in str(texts(memory.records(user_id="ann", status=None)))
