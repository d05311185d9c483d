"""A coding agent on the middleware. It keeps preferences and decisions, and learns from a failed command."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from langgraph_souvenir import Memory, MemoryMiddleware, memory_tools
from langgraph_souvenir.examples.stand_in import call, model_or_stand_in, recalled, recite, say, typed

PROMPT = (
    "You are a coding agent. The project builds with `python build.py`. "
    "Follow the user's standing rules, and apply any recalled lesson before you run a command."
)
PROJECT = Path(__file__).resolve().parent


class CoderContext(TypedDict, total=False):
    user_id: str
    repository: str  # the full path of its folder; this one by default


def repository_name(runtime: Runtime[CoderContext]) -> str:
    """Name the scope: what is learnt in one repository is not recalled in another."""
    return Path(runtime.context.get("repository", PROJECT)).name


@tool
def run_command(command: str) -> str:
    """Run `python build.py`, with any options, in the project's folder."""
    words = command.split()
    if words[:2] != ["python", "build.py"]:  # Widen this only inside a sandbox.
        return "error: only `python build.py` may be run\nexit code: 126"
    run = subprocess.run(
        [sys.executable, *words[1:]], cwd=PROJECT, capture_output=True, text=True, timeout=60
    )
    return f"{run.stdout}{run.stderr}exit code: {run.returncode}"


def build(memory: Memory, model: BaseChatModel) -> CompiledStateGraph[Any, CoderContext, Any, Any]:
    return create_agent(
        model,
        [run_command, *memory_tools(memory)],
        system_prompt=PROMPT,
        middleware=[MemoryMiddleware(memory, scope=repository_name)],
        context_schema=CoderContext,
        name="coder",
    )


def stand_in(messages: list[BaseMessage]) -> AIMessage:
    """Without a key: builds as a recalled lesson says, or else by trial and error."""
    last = messages[-1]
    if isinstance(last, ToolMessage):
        failed = "--profile" in last.text
        return call("run_command", command="python build.py --profile dev") if failed else say("It builds.")
    if "build" not in typed(last).lower():
        return recite(messages)
    lesson = re.search(r"this fixed it: use `(.+?)`", "\n".join(recalled(messages)))
    return call("run_command", command=lesson[1] if lesson else "python build.py")


def demo() -> None:
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        coder = build(memory, model_or_stand_in(stand_in))
        for text in (
            "I prefer small functions. We decided to use SQLite for the job queue.",
            "Build the project.",
            "Please build the project again.",
            "Add a retry to the job queue, in small steps.",
        ):
            messages = coder.invoke({"messages": [HumanMessage(text)]}, context={"user_id": "ann"})[
                "messages"
            ]
            print(f"Ann, in a new thread: {text}")
            for tool_call in (each for message in messages for each in getattr(message, "tool_calls", ())):
                print(f"  $ {tool_call['args'].get('command', tool_call['name'])}")
            print(f"  Coder: {messages[-1].text}")
        question = "Which database does the job queue use?"
        elsewhere = CoderContext(user_id="ann", repository=str(Path(folder, "blog")))
        reply = coder.invoke({"messages": [HumanMessage(question)]}, context=elsewhere)["messages"][-1]
        print(f"Ann, in another repository: {question}\n  Coder: {reply.text}")


if __name__ == "__main__":
    demo()
else:  # `langgraph dev` imports this
    graph = build(Memory("./memory"), model_or_stand_in(stand_in))
