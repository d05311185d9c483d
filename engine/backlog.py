"""Turns that could not be stored yet. They wait here, redacted, until the store is back."""

import json
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage, message_to_dict, messages_from_dict

from langgraph_souvenir.core.errors import RedactionError, cause_of
from langgraph_souvenir.core.messages import text_of
from langgraph_souvenir.core.privacy import OPT_OUT
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine

logger = logging.getLogger("langgraph_souvenir")
MAX_BYTES = 64 * 2**20
_SUFFIX = ".turn.json"
_FIRST_RETRY, _SLOWEST_RETRY = 0.5, 5.0  # seconds


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingTurn:
    """The arguments of one `observe`, as plain data."""

    user_id: str | None  # None if only the store could say whose the thread is
    thread_id: str | None
    scope: str | None
    at: str  # ISO 8601, in the user's time zone
    messages: str  # JSON
    first_id: str | None  # of its first message: a longer copy of the turn takes this one's place
    queued_at: float = field(default_factory=time.time)

    @classmethod
    def of(cls, messages: Sequence[BaseMessage], **fields: Any) -> "WaitingTurn":
        """Keep what `observe` reads of these redacted messages: no media, artifacts or reasoning."""
        data = json.dumps([message_to_dict(_essentials(message)) for message in messages], default=str)
        return cls(messages=data, first_id=messages[0].id, **fields)

    @property
    def parts(self) -> list[str]:
        """The parts of its user's memory that it belongs to. Erasing any of them erases the turn."""
        named = {"thread": self.thread_id, "scope": self.scope}
        return ["all", *(f"{kind} {name}" for kind, name in named.items() if name is not None)]

    def read_messages(self) -> list[BaseMessage]:
        return messages_from_dict(json.loads(self.messages))


def _essentials(message: BaseMessage) -> BaseMessage:
    extra = {key: value for key, value in message.additional_kwargs.items() if key == OPT_OUT}
    changes = {"content": text_of(message), "additional_kwargs": extra, "response_metadata": {}}
    return message.model_copy(update=changes | ({"artifact": None} if message.type == "tool" else {}))


class Backlog:
    """A bounded queue of turns. While any wait, a thread tries to store them, each user's in order.

    Args:
        store: Stores one turn, or raises.
        folder: Where each turn is also kept as a file, for a later process.
    """

    def __init__(self, store: Callable[[WaitingTurn], None], folder: Path | None) -> None:
        self._store = store
        self._folder = folder
        self._queues: dict[str | None, dict[str, WaitingTurn]] = {}  # by user, then by name, oldest first
        self._counts: Counter[str] = Counter()
        self._lock = threading.RLock()
        self._storing = threading.Lock()  # held for one turn, so that an erasure can wait for it
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._hurry_until = 0.0
        if folder is not None:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, turn in self._saved().items():
                self._enqueue(name, turn)

    def __len__(self) -> int:
        return self._counts["waiting"]

    def has_turns_of(self, user_id: str | None) -> bool:
        return user_id in self._queues

    def counts(self) -> dict[str, int]:
        """Return how many turns wait, and how many this process has had to drop. Zeros are left out."""
        return {f"turns:{name}": self._counts[name] for name in ("waiting", "dropped") if self._counts[name]}

    def add(self, turn: WaitingTurn) -> None:
        """Queue a turn. Beyond `MAX_BYTES`, the oldest turns of the user who has the most are dropped."""
        with self._lock:
            name = f"{time.time_ns():020}-{uuid4().hex}"
            for old_name, old in list(self._queues.get(turn.user_id, {}).items())[-1:]:
                if turn.first_id and (old.thread_id, old.first_id) == (turn.thread_id, turn.first_id):
                    name, turn = old_name, replace(turn, at=old.at)
            self._save(name, turn)
            self._enqueue(name, turn)
            while self._counts["bytes"] > MAX_BYTES:
                self._drop(*next(iter(max(self._queues.values(), key=len).items())), "too many turns wait")

    def retry(self) -> None:
        """Start the thread that stores the waiting turns, unless it runs or there are none."""
        with self._lock:
            is_running = self._thread is not None and self._thread.is_alive()
            if self._queues and not is_running and not self._stopping.is_set():
                self._thread = threading.Thread(target=self._run, name="souvenir-backlog", daemon=True)
                self._thread.start()

    def store_turns_of(self, user_id: str | None) -> None:
        """Store a user's waiting turns, oldest first. Raise the first failure that may pass."""
        while self.has_turns_of(user_id):
            with self._storing:
                with self._lock:
                    oldest = next(iter(self._queues.get(user_id, {}).items()), None)
                if oldest:
                    self._store_one(*oldest)

    def flush(self, timeout: float) -> int:
        """Store the waiting turns, until `timeout` seconds pass with none stored. Return how many remain."""
        deadline, waiting = time.monotonic() + timeout, len(self)
        self._hurry_until = deadline
        self.retry()
        while len(self) and time.monotonic() < deadline and not self._stopping.wait(0.02):
            if len(self) < waiting:
                self._hurry_until = deadline = time.monotonic() + timeout
            waiting = len(self)
        return len(self)

    def close(self, timeout: float) -> None:
        """Flush, stop the thread, and log what remains."""
        remaining = self.flush(timeout)
        self._stopping.set()
        if remaining and self._folder:
            logger.warning("%d turns are not stored yet. They wait in %s.", remaining, self._folder)
        elif remaining:
            logger.error("%d turns are lost. To keep such turns, give Memory a backlog folder.", remaining)

    def discard(self, user_id: str, part: str) -> None:
        """Erase a user's waiting turns in one part of their memory. Other workers' files go too."""
        if not self._queues and not (self._folder and any(self._folder.iterdir())):
            return
        with self._storing, self._lock:
            for name, turn in (self._saved() | self._queues.get(user_id, {})).items():
                if turn.user_id == user_id and part in turn.parts:
                    self._remove(name, turn)

    def _run(self) -> None:
        pause = _FIRST_RETRY
        while self._wait(pause):
            with self._lock:
                if not self._queues:
                    self._thread = None
                    return
                user_id = next(iter(self._queues))
                self._queues[user_id] = self._queues.pop(user_id)  # if theirs fail, the others go next
            try:
                self.store_turns_of(user_id)
                pause = 0
            except Exception as error:  # noqa: BLE001  The store, the embedder and their clients can raise anything.
                logger.debug("%d turns still wait: %s", len(self), cause_of(error))
                pause = min(max(2 * pause, _FIRST_RETRY), _SLOWEST_RETRY)

    def _wait(self, seconds: float) -> bool:
        """Pause, but only briefly during a flush. Return False once the backlog is closed."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._stopping.wait(0.1):
            if time.monotonic() < self._hurry_until:
                break
        return not self._stopping.is_set()

    def _store_one(self, name: str, turn: WaitingTurn) -> None:
        try:
            self._store(turn)
        except (ValueError, TypeError, RedactionError) as error:  # it would fail again, and block the rest
            self._drop(name, turn, f"it cannot be stored ({cause_of(error)})")
        else:
            with self._lock:
                if self._queues.get(turn.user_id, {}).get(name) is turn:  # or a longer copy has come
                    self._remove(name, turn)

    def _enqueue(self, name: str, turn: WaitingTurn) -> None:
        queue = self._queues.setdefault(turn.user_id, {})
        if old := queue.get(name):
            self._counts.subtract({"waiting": 1, "bytes": len(old.messages)})
        queue[name] = turn
        self._counts.update(waiting=1, bytes=len(turn.messages))

    def _drop(self, name: str, turn: WaitingTurn, reason: str) -> None:
        self._remove(name, turn)
        self._counts["dropped"] += 1
        logger.error("A waiting turn was dropped, since %s.", reason)

    def _remove(self, name: str, turn: WaitingTurn) -> None:
        with self._lock:
            queue = self._queues.get(turn.user_id, {})
            if old := queue.pop(name, None):
                self._counts.subtract({"waiting": 1, "bytes": len(old.messages)})
                if not queue:
                    del self._queues[turn.user_id]
            if self._folder:
                (self._folder / f"{name}{_SUFFIX}").unlink(missing_ok=True)

    def _save(self, name: str, turn: WaitingTurn) -> None:
        if self._folder is None:
            return
        partial = self._folder / f"{name}.partial"
        try:
            with open(partial, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                json.dump(asdict(turn), file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self._folder / f"{name}{_SUFFIX}")
        except OSError as error:
            logger.warning("A waiting turn is kept in this process only: %s", error.strerror)
            with suppress(OSError):
                partial.unlink()

    def _saved(self) -> dict[str, WaitingTurn]:
        """Read the folder's turns, oldest first."""
        turns = {}
        for path in sorted(self._folder.glob(f"*{_SUFFIX}")) if self._folder else ():
            try:
                turns[path.name.removesuffix(_SUFFIX)] = WaitingTurn(**json.loads(path.read_bytes()))
            except FileNotFoundError:  # another worker has stored it
                continue
            except (ValueError, TypeError):
                logger.warning("%s is not a waiting turn, and was skipped.", path)
        return turns


def store_turn(engine: Engine, observe: Callable[..., object], turn: WaitingTurn) -> None:
    """Pass a waiting turn to `observe`, unless some worker has erased its user, thread or scope since."""
    thread_id = turn.thread_id
    user_id = turn.user_id or threads.only_user_of(engine, thread_id)
    if threads.was_erased_since(engine, turn.queued_at, user_id, turn.parts):
        return
    if thread_id is not None:
        threads.register(engine, thread_id, user_id, None)
    at = datetime.fromisoformat(turn.at)
    observe(turn.read_messages(), user_id=user_id, thread_id=thread_id, at=at, scope=turn.scope)


@contextmanager
def erasing_turns(
    engine: Engine, backlog: Backlog, user_id: str | None, space: str | None, part: str, expect: str | None
) -> Iterator[None]:
    """Extend the erasure in the block to the waiting turns that have `part` among their `parts`."""
    if user_id is None or space is not None:  # turns go to users' own memories only
        yield
    elif expect is None:
        backlog.discard(Owner.of(user_id).name, part)
        threads.note_erasure(engine, user_id, part)
        yield
    else:  # the erasure may be refused, and then nothing must be lost
        backlog.store_turns_of(user_id)
        yield
        threads.note_erasure(engine, user_id, part)
