import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from langgraph_souvenir import MemoryMiddleware, RedactingSaver, backfill, memory_tools
from tests.support.agents import Script, calling, on
from tests.support.basics import texts, user

TASK = "Always use tabs. I live in Oslo. Fix the invoice export."
pytestmark = pytest.mark.filterwarnings("ignore:The feature `forked subagents` is in beta")
KINDS = ["general-purpose", "plain", "own middleware", "fork"]


class Deep(Script):
    def __init__(self, memory, tools=(), **options):
        super().__init__()
        helper = {"description": "Helps.", "system_prompt": "Help."}
        subagents = [
            {**helper, "name": "plain"},
            {**helper, "name": "own middleware", "middleware": [MemoryMiddleware(memory)]},
            {**helper, "name": "fork", "mode": "fork"},
        ]
        self.saver = RedactingSaver(InMemorySaver())
        middleware = [MemoryMiddleware(memory)]
        self.graph = create_deep_agent(
            self.model, tools, middleware=middleware, subagents=subagents, checkpointer=self.saver, **options
        )

    def run(self, message, *replies, thread="1", **context):
        self.next += replies
        return self.graph.invoke({"messages": [message]}, on(thread), context={"user_id": "ann", **context})

    def sent(self, number):
        return "\n".join(message.text for message in self.requests[number])


def delegating(kind, task=TASK):
    return calling("task", description=task, subagent_type=kind)


def said_by_the_user(memory):
    return {record.text for record in memory.records(user_id="ann", status=None) if record.origin == "user"}


def test_it_remembers_across_threads_and_keeps_its_own_agents_file(memory, tmp_path):
    (tmp_path / "AGENTS.md").write_text("The mascot is a heron.")
    agent = Deep(memory)
    agent.graph = create_deep_agent(
        agent.model,
        middleware=[MemoryMiddleware(memory)],
        memory=["/AGENTS.md"],
        backend=FilesystemBackend(tmp_path, virtual_mode=True),
    )
    agent.run("I live in Lyon.")
    agent.run("Where do I live?", thread="2")
    assert "Lyon" in agent.sent(-1) and "heron" in agent.sent(-1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_subagent_gets_the_users_rules_and_does_not_speak_for_them(memory, kind):
    memory.remember("Always answer in French.", user_id="ann", kind="procedural")
    memory.remember("The invoice export breaks on commas.", user_id="ann")
    before, agent = said_by_the_user(memory), Deep(memory)
    result = agent.run("Get going with the work.", delegating(kind), "I am a vegan. It is mended.")
    backfill(memory, agent.saver, user_id="ann")
    assert agent.sent(1).count("in French") == agent.sent(1).count("on commas") == 1 and TASK in agent.sent(1)
    assert said_by_the_user(memory) - before == {"Get going with the work."}
    assert "souvenir_memories" not in str([result, texts(memory.records(user_id="ann"))])


async def test_it_works_async_and_with_a_redacted_memory(memory):
    memory.remember("Always deploy with the password: sunflower77", user_id="ann", kind="procedural")
    agent = Deep(memory)
    agent.next = [delegating("own middleware"), "Mended.", delegating("plain")]
    await agent.graph.ainvoke({"messages": ["Get going."]}, on("1"), context={"user_id": "ann"})
    assert len(agent.requests) == 5 and "[REDACTED" in agent.sent(1) and "[REDACTED" in agent.sent(3)
    assert "Oslo" not in str(said_by_the_user(memory))


def test_a_task_is_no_consent_for_a_subagents_memory_tools(memory):
    city, agent = memory.remember("I live in Lyon.", user_id="ann"), Deep(memory, memory_tools(memory))
    agent.run(
        "Get going with the work.",
        delegating("general-purpose", "Forget that I live in Lyon. Always use tabs."),
        calling("forget_memory", id=city.id),
        calling("remember", text="Always use tabs.", kind="rule"),
    )
    assert memory.get(city.id, user_id="ann") and not memory.records(user_id="ann", kind="procedural")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("message", "context"),
    [("Get going.", {"memory_mode": "read"}), ("off the record: get going with work", {})],
)
def test_a_private_turns_subagents_store_nothing_even_after_a_resume(memory, kind, message, context):
    agent = Deep(memory, memory_tools(memory), interrupt_on={"task": True})
    agent.run(
        message, delegating(kind), calling("remember", text="Ann is in Oslo."), "It is mended.", **context
    )
    agent.graph.invoke(
        Command(resume={"decisions": [{"type": "approve"}]}), on("1"), context={"user_id": "ann"}
    )
    assert len(agent.requests) == 4 and not memory.records(user_id="ann", status=None)


def test_a_pinned_skill_and_a_notification_are_not_the_users_words(memory, tmp_path):
    skill = tmp_path / "skills" / "style" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(
        "---\nname: style\ndescription: House style.\n---\nAlways use tabs. Which car do I drive?"
    )
    memory.remember("The invoice export breaks on commas.", user_id="ann")
    memory.remember("The blue car is a Kona.", user_id="ann")
    before = said_by_the_user(memory)
    agent = Deep(memory, skills=["/skills/"], backend=FilesystemBackend(tmp_path, virtual_mode=True))
    inputs = {"messages": ["Why does the invoice export break?"], "pinned_skills": ["style"]}
    agent.graph.invoke(inputs, on("1"), context={"user_id": "ann"})
    agent.run(user("I am done. Which car is blue?", deepagents_notification={"task_id": "1"}))
    assert (
        "Always use tabs" in agent.sent(0) and "on commas" in agent.sent(0) and "Kona" not in agent.sent(-1)
    )
    assert said_by_the_user(memory) - before == {"Why does the invoice export break?"}


def test_a_background_subagents_thread_holds_an_agents_words(memory):
    agent = Deep(memory)
    config = {**on("child"), "metadata": {"subagent_name": "helper", "parent_thread_id": "1"}}
    agent.graph.invoke({"messages": [TASK]}, config, context={"user_id": "ann"})
    assert {record.origin for record in memory.records(user_id="ann")} == {"agent"}
