"""An orchestrator, a coder and a tester, who leave each other notes in a shared space."""

from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from langgraph_souvenir import Memory, MemoryMiddleware, memory_tools
from langgraph_souvenir.examples.stand_in import Script, call, model_or_stand_in, recite, say, typed

PROJECT = "atlas"
NOTES = f'Leave findings, hypotheses and decisions for the team with remember(space="{PROJECT}").'


class TeamContext(TypedDict, total=False):
    user_id: str


Agent = CompiledStateGraph[Any, TeamContext, Any, Any]


def spaces(runtime: Runtime[TeamContext]) -> list[str]:
    """Here everyone is on the project. Look membership up in your own records, never in the request."""
    return [PROJECT]


def member(memory: Memory, name: str, prompt: str, script: Script, *tools: BaseTool) -> Agent:
    return create_agent(
        model_or_stand_in(script),
        [*tools, *memory_tools(memory, spaces=spaces)],
        system_prompt=f"{prompt} {NOTES}",
        middleware=[MemoryMiddleware(memory, spaces=spaces)],
        context_schema=TeamContext,
        name=name,  # signs the agent's notes
    )


def as_tool(agent: Agent) -> BaseTool:
    @tool(f"ask_{agent.name}", description=f"Give the {agent.name} a task, and get its report.")
    def ask(task: str) -> str:
        # It has the user's role, but is stored as the orchestrator's words.
        message = {"role": "user", "content": task, "name": "orchestrator", "origin": "agent"}
        return str(agent.invoke({"messages": [message]})["messages"][-1].text)

    return ask


def build(memory: Memory) -> Agent:
    tester = member(memory, "tester", "You look for the causes of bugs.", tester_stand_in)
    coder = member(memory, "coder", "You decide how to fix bugs.", coder_stand_in)
    prompt = "You lead a team. For a bug, ask the tester and then the coder."
    return member(memory, "orchestrator", prompt, orchestrator_stand_in, as_tool(tester), as_tool(coder))


# Without a key, these three play one scene.
def orchestrator_stand_in(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if not isinstance(last, ToolMessage):
        return call("ask_tester", task=typed(last)) if typed(last).startswith("Fix") else recite(messages)
    if last.name == "ask_tester":
        return call("ask_coder", task="Fix the CSV export. Always keep the change small.")
    return say("The team has a fix.")


def tester_stand_in(messages: list[BaseMessage]) -> AIMessage:
    if isinstance(messages[-1], ToolMessage):
        return say("I left a finding.")
    finding = "The CSV export fails when a name holds a comma."
    return call("remember", text=finding, kind="finding", space=PROJECT)


def coder_stand_in(messages: list[BaseMessage]) -> AIMessage:
    if isinstance(messages[-1], ToolMessage):
        return say("I left a decision.")
    if "comma" not in recite(messages).text:
        return say("I need the tester's finding first.")
    return call("remember", text="The CSV export will quote every field.", kind="decision", space=PROJECT)


def demo() -> None:
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        team = build(memory)
        for user, text in (("ann", "Fix the CSV export."), ("bob", "What do we know about the CSV export?")):
            result = team.invoke({"messages": [HumanMessage(text)]}, context={"user_id": user})
            print(f"{user}: {text}\n  orchestrator: {result['messages'][-1].text}")
        print(f"In the space {PROJECT}:")
        for note in memory.records(space=PROJECT):
            print(f"  {note.category} by {note.speaker}, for {note.user_id}: {note.text}")


if __name__ == "__main__":
    demo()
else:  # `langgraph dev` imports this
    graph = build(Memory("./memory"))
