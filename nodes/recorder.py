"""Stores a thread's turns, each once, for the node and the middleware."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from cachetools import LRUCache
from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.errors import RedactionError, cause_of
from langgraph_souvenir.core.extraction.episodes import Setting
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.privacy import PrivacyFilter
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.redaction.conversation import redact_messages
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.core.turns import TurnSettings, marked, turns_of, unanswered_from
from langgraph_souvenir.engine.backlog import WaitingTurn
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.affect_state import update_affect
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, backlog_of, engine_of
from langgraph_souvenir.nodes import replay
from langgraph_souvenir.nodes.failures import logger, turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.replay import Turn

_REMEMBERED = 50_000


@dataclass(slots=True)
class _Turn:
    """A turn of the thread, and what this process knows of it."""

    messages: Turn
    words: int  # a hash of its first and last text, which a client that sends no ids keeps
    has_known_ids: bool
    is_handled: bool
    storable: Turn = ()


class Recorder:
    """Hands the memory what is new in a thread. What the memory cannot take now goes to its backlog."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._engine = engine_of(memory)
        self._backlog = backlog_of(memory)
        self._texts: LRUCache[int, int] = LRUCache(_REMEMBERED)  # of each handled message, by its id; hashed
        self._is_private: LRUCache[int, bool] = LRUCache(_REMEMBERED)  # of each handled turn, by its words
        self._lock = threading.Lock()

    def record(
        self, identity: RunIdentity, messages: Sequence[BaseMessage], *, history_only: bool = False
    ) -> None:
        """Store the turns that have not been stored. With `history_only`, leave the latest for later."""
        if not identity.stores:
            replay.note_private(self._engine, identity, messages)
            return
        split = turns_of(messages)
        earlier = [self._described(identity, turn, may_be_resent=True) for turn in split[:-1]]
        latest = [self._described(identity, turn, may_be_resent=False) for turn in split[-1:]]
        latest = [] if history_only else latest
        turns = [*earlier, *latest]
        if all(turn.is_handled for turn in turns):
            return
        try:
            if identity.user_id and not self._engine.repository.is_warming(Owner.of(identity.user_id)):
                self._backlog.store_turns_of(identity.user_id)
                self._store(identity, earlier, latest)
                return
        except RedactionError:
            raise
        except Exception as error:  # noqa: BLE001  The store, the embedder and their clients can raise anything.
            logger.warning("Storing the turn failed, and will be tried again: %s", cause_of(error))
        if latest:
            # Leave earlier turns for next time: only the store can tell whether they are resent.
            unanswered = len(turns_of(messages[unanswered_from(messages) :]))
            self._filter(turns)
            self._defer(identity, [turn for turn in turns[-unanswered:] if not turn.is_handled])

    def _store(self, identity: RunIdentity, earlier: list[_Turn], latest: list[_Turn]) -> None:
        engine, user_id, thread_id = self._engine, identity.user_id, identity.thread_id
        unhandled = [turn for turn in earlier if not turn.is_handled]
        private = replay.said_in_private(engine, identity, [turn.messages for turn in unhandled])
        for turn, is_private in zip(unhandled, private, strict=True):
            turn.messages = _as_private(turn.messages) if is_private else turn.messages
        self._filter([*earlier, *latest])
        if thread_id is not None:
            threads.register(engine, thread_id, user_id, None)
        # In a shared thread, the earlier turns may be someone else's words.
        is_shared = bool(unhandled and thread_id) and len(threads.users_of(engine, str(thread_id))) > 1
        handled = [m for turn in earlier if turn.is_handled and turn.has_known_ids for m in turn.messages]
        candidates = [turn.storable for turn in unhandled if turn.storable and not is_shared]
        new = replay.missed(engine, identity, handled, candidates)
        new += [turn.storable for turn in latest if not turn.is_handled]
        at = engine.now().astimezone(identity.timezone) if identity.timezone else None
        # If this process stored the turns before, only the write itself need ask a server for changes.
        recent = [Owner.of(user_id)] if earlier and not unhandled else []
        with engine.repository.read_once(*recent), engine.vectors.deferring():
            for scope, messages in by_scope(new, identity.scope):
                self._memory.observe(messages, user_id=user_id, thread_id=thread_id, at=at, scope=scope)
        self._remember(identity, [*unhandled, *latest])
        if engine.affect:
            with turn_goes_on("Sharing the turn's outcome"):
                self._share_outcomes(identity, [message for turn in new for message in turn])

    def _defer(self, identity: RunIdentity, turns: list[_Turn]) -> None:
        if messages := [message for turn in turns for message in turn.storable]:
            now = self._engine.now()
            waiting = WaitingTurn.of(
                messages,
                user_id=identity.user_id or None,
                thread_id=identity.thread_id,
                scope=identity.scope,
                at=(now.astimezone(identity.timezone) if identity.timezone else now).isoformat(),
            )
            self._backlog.add(waiting)
            self._backlog.retry()
        self._remember(identity, turns)

    def _filter(self, turns: list[_Turn]) -> None:
        """Work out what may be stored of each unhandled turn. That depends on all the turns before it."""
        privacy = PrivacyFilter(self._engine.private_tools)
        kept = iter(privacy.apply([message for turn in turns for message in turn.messages]))
        before = ""
        for turn in turns:
            own = [next(kept) for _ in turn.messages]
            if not turn.is_handled:
                fitted = storable(self._engine, [message for message in own if message is not None])
                # Redacted here, since only the message before it may show that a word is a password.
                turn.storable = redact_messages(self._engine.redactor, fitted, after=before)
            before = text_of(turn.messages[-1])

    def _described(self, identity: RunIdentity, turn: Turn, *, may_be_resent: bool) -> _Turn:
        """Look a turn up among those handled: by its ids, or if it may have been resent, by its words."""
        spoken = [message for message in turn if role_of(message)]
        words = hash((identity.user_id, identity.thread_id, *map(text_of, spoken[:1] + spoken[-1:])))
        with self._lock:
            texts = [self._texts.get(_key(identity, message)) for message in spoken]
            is_private = self._is_private.get(words) if may_be_resent else None
        has_known_ids = bool(texts) and texts[0] is not None
        is_resent = is_private is not None and not has_known_ids
        is_handled = is_resent or texts == [hash(text_of(message)) for message in spoken]
        return _Turn(_as_private(turn) if is_private else turn, words, has_known_ids, is_handled)

    def _remember(self, identity: RunIdentity, turns: list[_Turn]) -> None:
        with self._lock:
            for turn in turns:
                self._is_private[turn.words] = TurnSettings.of(turn.messages).mode != "on"
                self._texts.update({_key(identity, each): hash(text_of(each)) for each in turn.messages})

    def _share_outcomes(self, identity: RunIdentity, messages: Sequence[BaseMessage]) -> None:
        """Tell the run's spaces how the work went, in numbers and no words: a team has one mode."""
        engine, thread_id = self._engine, identity.thread_id
        on_record = threads.users_of(engine, thread_id).get(identity.user_id) if thread_id else None
        for space in identity.spaces or (on_record.spaces if on_record else ()):
            setting = Setting(user_id=None, space=space, thread_id=thread_id, at=None, now=engine.now())
            update_affect(engine, messages, setting)


def storable(engine: Engine, turn: Turn) -> list[BaseMessage]:
    """Return a turn as it is stored. One that erased loses its words: "forget that I ..." restates it."""
    erases = any(m.name == "forget_memory" and getattr(m, "status", None) == "success" for m in turn)
    return [_silenced(message) if erases else _fitted(engine, message) for message in turn]


def by_scope(turns: Sequence[Turn], default: str | None) -> list[tuple[str | None, list[BaseMessage]]]:
    """Join consecutive turns that ran in the same scope. `default` is for those that name none."""
    runs = groupby(filter(None, turns), lambda turn: TurnSettings.of(turn).scope or default)
    return [(scope, [message for turn in run for message in turn]) for scope, run in runs]


def _as_private(turn: Turn) -> Turn:
    return [marked(message, TurnSettings("off")) for message in turn]


def _key(identity: RunIdentity, message: BaseMessage) -> int:
    name = message.id or (message.type, vars(message).get("tool_call_id"), text_of(message))
    return hash((identity.user_id, identity.thread_id, name))


def _silenced(message: BaseMessage) -> BaseMessage:
    """Empty a message, but not a tool's result. The id goes, or the empty message would count as an edit."""
    if role_of(message) == "tool" or not message.content:
        return message
    return message.model_copy(update={"content": "", "id": None})


def _fitted(engine: Engine, message: BaseMessage) -> BaseMessage:
    """Cut a message that is over the limit, so that it does not hold up the rest."""
    if len(text := text_of(message)) <= MAX_MESSAGE_CHARACTERS:
        return message
    logger.warning("A message of %d characters was stored by its start and its end.", len(text))
    trimmed = shortened(engine.redactor.redact(text), MAX_MESSAGE_CHARACTERS // 20)
    return message.model_copy(update={"content": trimmed})
