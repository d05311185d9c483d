"""The demo's story. Each claim that it prints is checked against the running agent."""

import pickle
import secrets
import shlex
import string
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.demo.agent import Agent, chat_model
from langgraph_souvenir.cli.demo.printer import Printer
from langgraph_souvenir.cli.terminal import counted
from langgraph_souvenir.core.messages import text_of
from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.nodes.compaction import compaction_graph

# What Ann says, and the agent's scripted reply.
_FIRST_CHAT = (
    ("I'm organising our team offsite in June.", "Happy to help. Which city will the offsite be in?"),
    ("Leeds", "Good choice."),
    ("Always answer in bullet points.", "- Will do."),
    ("The offsite budget is 4,000 pounds. By the way, I'm allergic to peanuts.", "- Noted."),
    ("The agenda is on GitHub. Here is my token: {key}", "- Thanks."),
)
_SECOND_CHAT = (
    ("Good news: finance raised the offsite budget to 5,500 pounds.", "- Great."),
    ("Oh, and forget the rule about bullet points.", "Of course."),
)
_CITY = "Which city did we pick for the offsite?"


@dataclass
class _Clock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


def tell(folder: Path, model_name: str | None, *, kept: bool) -> bool:
    """Play the story on a store in this folder. Return whether every check held."""
    out, clock = Printer(), _Clock(datetime.now(UTC) - timedelta(weeks=3, minutes=20))
    model = chat_model(model_name) if model_name else None
    out.say("Souvenir: long-term memory for LangGraph agents", "bold")
    out.say()
    out.say("The graph (redact > recall > model > extract), its checkpointer and the Chroma store are real.")
    if model_name:
        out.say(f"The agent's replies in the first two chats are scripted. After that, {model_name} answers.")
    else:
        out.say("There is no chat model: the replies are scripted, and you see what a model would be told.")
        out.say("For real answers: souvenir demo --model provider:name")
    with Memory(folder, clock=clock) as memory:
        _first_chat(out, memory, clock, folder)
        clock.now += timedelta(weeks=1)
        _second_chat(out, memory, clock)
    clock.now += timedelta(weeks=2)
    with Memory(folder, clock=clock) as memory:
        agent = Agent(memory, model)
        _questions(out, agent)
        _another_user(out, agent)
        _compaction(out, memory)
    out.say()
    style = "bold green" if all(out.checks) else "bold red"
    out.say(f"{sum(out.checks)} of {len(out.checks)} checks held.", style)
    if kept:
        terminal.say(f"Look inside: souvenir ui --store {shlex.quote(str(folder))}")
    else:
        out.say("Try your own words: souvenir import chat.json --user me")
    return all(out.checks)


def _first_chat(out: Printer, memory: Memory, clock: _Clock, folder: Path) -> None:
    out.heading("Three weeks ago: Ann plans an offsite, and pastes a key")
    secret = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(36))
    agent = Agent(memory)
    _chat(out, agent, clock, "first", [(said.format(key=f"ghp_{secret}"), to) for said, to in _FIRST_CHAT])
    memory.flush()
    checkpoints = list(agent.saver.list(None))
    files = [file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.stat().st_size]
    for place, data in (
        (f"the {len(agent.requests)} requests to the model", repr(agent.requests).encode()),
        (f"the {len(checkpoints)} checkpoints", pickle.dumps(checkpoints)),
        (f"the store's {len(files)} files", b"".join(files)),
    ):
        # The words beside the key must be there, or the search would prove nothing.
        out.check(f"The key is in none of {place}.", b"my token" in data and secret.encode() not in data)


def _second_chat(out: Printer, memory: Memory, clock: _Clock) -> None:
    out.heading("Two weeks ago, in a new thread: two things change")
    agent = Agent(memory)
    _chat(out, agent, clock, "second", _SECOND_CHAT)
    out.check("This thread began with her rule about bullet points.", _has_rule(agent.memories()))


def _chat(out: Printer, agent: Agent, clock: _Clock, thread: str, turns: Sequence[tuple[str, str]]) -> None:
    for message, scripted in turns:
        out.lines("Ann", [message], "cyan")
        reply = agent.reply("ann", thread, message, scripted)
        if (received := text_of(agent.requests[-1][-1])) != message:
            out.lines("redacted", [received], "magenta")
        out.lines("agent", [reply], "blue")
        clock.now += timedelta(minutes=1)
    out.say()


def _questions(out: Printer, agent: Agent) -> None:
    out.heading("Today, after a restart: each question is a new thread")
    told = _ask(out, agent, "ann", "Suggest a dinner for tonight.")
    out.check("The model knows of her allergy, which she did not mention.", _place(told, "peanuts") >= 0)
    out.check("The rule that she withdrew is gone.", not _has_rule(told))
    out.say()
    told = _ask(out, agent, "ann", _CITY)
    out.check("Her one-word answer comes with its question.", _place(told, "Leeds", "Which city") >= 0)
    out.say()
    told = _ask(out, agent, "ann", "What is the budget for the offsite?")
    new, old = _place(told, "5,500"), _place(told, "4,000")
    out.check("The new budget leads.", new >= 0 and not 0 <= old < new)


def _another_user(out: Printer, agent: Agent) -> None:
    out.heading("Bob asks the same agent")
    _ask(out, agent, "bob", _CITY)
    alone = [text_of(message) for message in agent.requests[-1]] == [_CITY]
    out.check("The model got his question alone: nothing of Ann's.", alone)


def _compaction(out: Printer, memory: Memory) -> None:
    out.heading("Compaction summarises and archives the old messages")
    before = memory.records(user_id="ann", status=None)
    report = compaction_graph(memory).invoke({"user_id": "ann"})["report"]
    after = {record.id for record in memory.records(user_id="ann", status=None)}
    messages, summaries = counted(report["archived"], "message"), report["summaries"]
    out.check(
        f"{messages} went under {counted(summaries, 'summary', 'summaries')}, and nothing was deleted.",
        summaries > 0 and all(record.id in after for record in before),
    )
    agent = Agent(memory)
    agent.reply("ann", "after compaction", _CITY)
    out.check(f'"{_CITY}" still finds Leeds.', _place(agent.memories(), "Leeds") >= 0)


def _ask(out: Printer, agent: Agent, user: str, question: str) -> list[str]:
    """Ask in a new thread. Print and return the memories that the model was given."""
    out.lines(user.title(), [question], "cyan")
    reply = agent.reply(user, f"{user} {len(agent.requests)}", question)
    out.lines("memory", agent.memories() or ["nothing"], "magenta")
    out.lines("agent", [reply], "blue")
    return agent.memories()


def _place(lines: Sequence[str], *words: str) -> int:
    """Return the number of the first line that holds all these words, or -1."""
    return next((n for n, line in enumerate(lines) if all(word in line for word in words)), -1)


def _has_rule(lines: Sequence[str]) -> bool:
    return _place(lines, "standing rule", "bullet points") >= 0
