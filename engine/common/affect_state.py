"""Each owner's affect, kept in the metadata store. All the agents of a space share the space's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langgraph_souvenir.core.affect import Affect, Mode, Outcome
from langgraph_souvenir.core.extraction.episodes import MEMORY_TOOLS, Calls, Setting
from langgraph_souvenir.core.extraction.outcomes import outcome_of_run, outcome_of_words
from langgraph_souvenir.core.messages import role_of, text_of, time_of
from langgraph_souvenir.core.records import Owner, digest
from langgraph_souvenir.engine.common.engine import Engine

_TOPIC = "affect"
_READ = 200  # messages at the end of a call; the signals keep nothing of older ones
_REMEMBERED = 2_000  # outcomes known again in a replay
_TRACES = 6
_ADVICE = {
    "urgency": "much is going wrong; keep to what is known to work",
    "caution": "there were setbacks; check lessons and past failures before acting",
    "flow": "the work is going well; carry on",
    "curiosity": "there is room to explore",
}
_TOLD = {
    "success": "tool runs that worked",
    "failure": "tool runs that failed",
    "praise": "praise",
    "frustration": "frustration",
}


@dataclass(frozen=True, slots=True)
class AffectState:
    affect: Affect
    latest: tuple[Outcome, ...] = ()

    @property
    def mode(self) -> Mode:
        return self.affect.mode

    @property
    def note(self) -> str:
        """For the injected section. It holds nobody's words, and is empty in the neutral mode."""
        if self.mode == "neutral":
            return ""
        traces = ", ".join(f"{_TOLD[outcome]} ({count})" for outcome, count in Counter(self.latest).items())
        return f"Working mode: {self.mode} ({_ADVICE[self.mode]}). Latest outcomes: {traces}."


def update_affect(engine: Engine, messages: Sequence[BaseMessage], setting: Setting) -> AffectState:
    """Apply the outcomes among these messages, each only once, and return the owner's new state."""
    owner, metadata = setting.owner, engine.repository.metadata
    outcomes = list(_outcomes(messages[-_READ:], setting))
    if not outcomes:
        return affect_state_of(engine, [owner])
    with engine.repository.leases.hold(f"{_TOPIC}:{owner.key}"):
        note = metadata.get(_TOPIC, owner=owner)
        before, seen = _read(note, setting.now), dict.fromkeys(note["seen"] if note else ())
        affect, latest = before.affect, list(before.latest)
        for key, outcome, at in outcomes:
            if key not in seen:
                affect, seen[key] = affect.after(outcome, min(at, setting.now)), None
                latest.append(outcome)
        if len(latest) > len(before.latest):
            signals = [affect.reward, affect.stability, affect.stress]
            body = {"at": affect.at.isoformat(), "signals": signals, "latest": latest[-_TRACES:]}
            metadata.put(_TOPIC, body | {"seen": list(seen)[-_REMEMBERED:]}, owner=owner)
    return AffectState(affect, tuple(latest[-_TRACES:]))


def affect_state_of(engine: Engine, owners: Sequence[Owner]) -> AffectState:
    """Return the state for a run that reads these owners. A space's comes first, so a team has one mode."""
    now, affect_state = engine.now(), None
    for owner in sorted(owners, key=lambda owner: (owner.type != "space", owner.name)):
        affect_state = _read(engine.repository.metadata.get(_TOPIC, owner=owner), now)
        if affect_state.mode != "neutral":
            break
    return affect_state or AffectState(Affect(now))


def _read(note: Any, now: datetime) -> AffectState:
    if note is None:
        return AffectState(Affect(now))
    affect = Affect(datetime.fromisoformat(note["at"]), *note["signals"])
    return AffectState(affect.decayed(now), tuple(note["latest"]))


def _outcomes(messages: Sequence[BaseMessage], setting: Setting) -> Iterator[tuple[str, Outcome, datetime]]:
    """Yield each outcome with its time, and a key that identifies its message without its words."""
    calls, alike = Calls(), Counter[object]()
    for message in messages:
        outcome, text = None, text_of(message)
        if isinstance(message, AIMessage):
            calls.note(message)
        elif isinstance(message, ToolMessage):
            action = calls.action(message, text)
            outcome = None if action.tool in MEMORY_TOOLS else outcome_of_run(action)
        elif role_of(message) == "user":
            outcome = outcome_of_words(text)
        if outcome:
            place = (setting.thread_id, getattr(message, "tool_call_id", None), len(text), outcome)
            alike[place] += 1
            key = digest(message.id) if message.id else digest(place, alike[place])
            yield key[:10], outcome, time_of(message) or setting.at or setting.now
