"""The demo's story. Each claim that it prints is checked against the running agent."""

import pickle
import secrets
import shlex
import string
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.demo.agent import Agent, K, StandIn, memory_lines
from langgraph_souvenir.cli.demo.stage import Stage
from langgraph_souvenir.cli.terminal import counted
from langgraph_souvenir.core.messages import text_of
from langgraph_souvenir.core.records import Hit
from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.nodes.compaction import compaction_graph

_TOLD = (
    "I'm working on Atlas, a billing service for dental clinics.",
    "We chose Postgres for the Atlas database, because invoices need transactions.",
    "Here is the deploy token for staging: {key}",
    "The nightly export fails with ERR_QUEUE_17 when a clinic has no invoices.",
    "I live in Lyon, and I'm allergic to peanuts.",
)
_QUESTION, _ANSWER = "Which database did we pick for Atlas?", "Postgres"
_DETAIL_QUESTION, _DETAIL = "Why does the nightly export fail?", "ERR_QUEUE_17"


@dataclass
class _Clock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


def tell(folder: Path, model_name: str | None, *, kept: bool) -> bool:
    """Whether every check held."""
    stage, clock = Stage(), _Clock(datetime.now(UTC) - timedelta(weeks=2, minutes=10))
    model = _chat_model(model_name)
    stage.say("Souvenir: long-term memory for LangGraph agents", "bold")
    stage.say()
    stage.say(
        "The graph (redact > recall > model > extract), its checkpointer and the Chroma store are real."
    )
    if model_name:
        stage.say(f"The chat model is {model_name}. Facts and summaries come from rules, with no model.")
    else:
        stage.say("The chat model is a stand-in that only repeats its first memory.", "yellow")
        stage.say("For a real one: souvenir demo --model provider:name")
    with Memory(folder, clock=clock) as memory:
        _first_day(stage, memory, Agent(memory, model), clock, folder)
    clock.now += timedelta(weeks=2)
    with Memory(folder, clock=clock) as memory:
        agent = Agent(memory, model)
        _two_weeks_later(stage, memory, agent)
        _another_user(stage, memory, agent)
        _sleep(stage, memory)
    passed = sum(stage.checks)
    stage.say()
    stage.say(
        f"{passed} of {len(stage.checks)} checks held.", "bold green" if all(stage.checks) else "bold red"
    )
    if kept:
        terminal.say(f"Look inside: souvenir list --user ann --status any --store {shlex.quote(str(folder))}")
    else:
        stage.say("Try your own words: souvenir import chat.json --user me")
    return all(stage.checks)


def _chat_model(name: str | None) -> Any:
    if name is None:
        return StandIn()
    try:
        from langchain.chat_models import init_chat_model
    except ImportError:
        raise ImportError(
            "--model needs LangChain and your provider's package, as in: pip install 'langchain[openai]'"
        ) from None
    return init_chat_model(name)


def _first_day(stage: Stage, memory: Memory, agent: Agent, clock: _Clock, folder: Path) -> None:
    stage.scene(f"{clock.now:%d %B}: Ann describes her project, and pastes a key")
    secret = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(36))
    for line in _TOLD:
        message = line.format(key=f"ghp_{secret}")
        stage.lines("Ann", [message], "cyan")
        reply = agent.reply("ann", "kickoff", message)
        if (received := text_of(agent.requests[-1][-1])) != message:
            stage.lines("redacted", [received], "magenta")
        if reply != StandIn.ACKNOWLEDGEMENT:
            stage.lines("agent", [reply], "blue")
        clock.now += timedelta(minutes=1)
    memory.flush()
    facts = memory.records(user_id="ann", kind="semantic")
    stage.say()
    stage.lines("facts", [f"- {fact.text}" for fact in facts], "magenta")
    stage.say()
    cited = bool(facts) and all(memory.expand(fact.id, user_id="ann") for fact in facts)
    stage.check("Each fact cites the message that it came from.", cited)
    saved = pickle.dumps(list(agent.saver.list(None)))
    files = [file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.stat().st_size]
    # The words beside the key must be there, or the search would prove nothing.
    for place, data in (
        (f"the {len(agent.requests)} requests to the model", repr(agent.requests).encode()),
        (f"the {len(list(agent.saver.list(None)))} checkpoints", saved),
        (f"the store's {len(files)} files", b"".join(files)),
    ):
        stage.check(
            f"The key is in none of {place}.", b"deploy token" in data and secret.encode() not in data
        )


def _two_weeks_later(stage: Stage, memory: Memory, agent: Agent) -> None:
    stage.scene("Two weeks later, by the demo's clock: a restart, and a new thread")
    hits = _ask(stage, memory, agent, "ann")
    [*section, _] = agent.requests[-1]
    lines = memory_lines(agent.requests[-1])
    same = len(lines) == len(hits) and all(hit.record.text in text_of(section[0]) for hit in hits)
    stage.check(
        "The model got these memories and her question, and no old thread.", same and len(section) == 1
    )
    stage.check(f"The best of them names {_ANSWER}.", bool(lines) and _ANSWER in lines[0])


def _another_user(stage: Stage, memory: Memory, agent: Agent) -> None:
    stage.scene("Bob asks the same agent the same question")
    hits = _ask(stage, memory, agent, "bob")
    alone = [text_of(message) for message in agent.requests[-1]] == [_QUESTION]
    stage.check("The model got his question alone: nothing of Ann's.", alone and not hits)


def _ask(stage: Stage, memory: Memory, agent: Agent, user: str) -> list[Hit]:
    hits = memory.recall(_QUESTION, user_id=user, k=K, track=False)
    stage.lines(user.title(), [_QUESTION], "cyan")
    stage.hits(hits)
    stage.lines("agent", [agent.reply(user, f"{user}-later", _QUESTION)], "blue")
    stage.say()
    return hits


def _sleep(stage: Stage, memory: Memory) -> None:
    stage.scene("Compaction: old episodes are summarised and archived")
    before = memory.records(user_id="ann", status=None)
    report = compaction_graph(memory).invoke({"user_id": "ann"})["report"]
    after = {record.id: record for record in memory.records(user_id="ann", status=None)}
    summaries = [record for record in after.values() if record.level]
    stage.lines("summary", [summary.text for summary in summaries], "magenta")
    stage.say()
    archived = {record.id for record in after.values() if record.status == "archived"}
    cited = {source for summary in summaries for source in summary.sources}
    moved = f"{counted(len(cited), 'episode')} went under {counted(len(summaries), 'summary', 'summaries')}"
    whole = all(record.id in after for record in before) and len(cited) == report["archived"]
    stage.check(f"{moved}, and nothing was deleted.", bool(cited) and cited <= archived and whole)
    hits = memory.recall(_DETAIL_QUESTION, user_id="ann", k=K, track=False)
    stage.check(f'"{_DETAIL_QUESTION}" still finds {_DETAIL}.', bool(hits) and _DETAIL in hits[0].record.text)
