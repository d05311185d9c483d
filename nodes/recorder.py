"""Storing a thread's turns, each once and under its true author."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise

from langchain_core.messages import AIMessage, BaseMessage

from langgraph_souvenir.core.extraction.episodes import Setting
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.affect_state import update_affect
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.failures import logger, turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.replay import Turn, missed
from langgraph_souvenir.nodes.state import is_delegated, latest_user_message

_SEEN_MESSAGES = 50_000


class Recorder:
    """Hands a thread's messages to the memory, sparing it those that it has had."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._engine = engine_of(memory)
        self._seen: OrderedDict[int, None] = OrderedDict()
        self._lock = threading.Lock()

    def record(
        self, identity: RunIdentity, messages: Sequence[BaseMessage], *, history_only: bool = False
    ) -> None:
        """With `history_only`, the latest turn is left for later."""
        turn = latest_user_message(messages) or 0
        if history_only:
            messages = messages[:turn]
        prints = _fingerprints(identity, messages)
        unseen = [n for n, each in enumerate(prints) if each not in self._seen]
        first = next((n for n in unseen if role_of(messages[n])), None)
        if first is None:
            return
        # From the start of the turn, so that a tool's result comes with its call.
        start = latest_user_message(messages[: first + 1]) or 0
        with turn_goes_on("Storing the turn"):
            if identity.thread_id is not None:
                threads.register(self._engine, identity.thread_id, identity.user_id, None)
                if start < turn and len(threads.users_of(self._engine, identity.thread_id)) > 1:
                    start = turn  # the earlier turns may be someone else's words
            earlier: list[Turn] = [storable(self._engine, each) for each in _turns(messages[start:turn])]
            handled = [message for message in messages[:start] if role_of(message)] if earlier else []
            new = [message for each in missed(self._engine, identity, handled, earlier) for message in each]
            new += storable(self._engine, messages[turn:])
            self._memory.observe(new, user_id=identity.user_id, thread_id=identity.thread_id)
            if self._engine.affect:
                self._share_outcomes(identity, new)
            with self._lock:
                self._seen.update((prints[n], None) for n in unseen)
                while len(self._seen) > _SEEN_MESSAGES:
                    self._seen.popitem(last=False)

    def _share_outcomes(self, identity: RunIdentity, messages: Sequence[BaseMessage]) -> None:
        """A team has one mode, so its spaces learn how the work went. They get numbers, and no words."""
        engine, thread_id = self._engine, identity.thread_id
        on_record = threads.users_of(engine, thread_id).get(identity.user_id) if thread_id else None
        for space in identity.spaces or (on_record.spaces if on_record else ()):
            setting = Setting(user_id=None, space=space, thread_id=thread_id, at=None, now=engine.now())
            update_affect(engine, messages, setting)


def storable(engine: Engine, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Without the words of a turn that erased: "forget that I ..." and its reply would restate it."""
    kept: list[BaseMessage] = []
    for turn in _turns(messages):
        erases = any(m.name == "forget_memory" and getattr(m, "status", None) == "success" for m in turn)
        kept += [_silenced(message) if erases else _fitted(engine, message) for message in turn]
    return kept


def _turns(messages: Sequence[BaseMessage]) -> list[Sequence[BaseMessage]]:
    starts = [n for n, message in enumerate(messages) if n == 0 or role_of(message) == "user"]
    return [messages[begin:end] for begin, end in pairwise([*starts, len(messages)])]


def _silenced(message: BaseMessage) -> BaseMessage:
    """Tool calls and results stay. The id goes, or the empty message would count as an edit."""
    return message if role_of(message) == "tool" else message.model_copy(update={"content": "", "id": None})


def _fitted(engine: Engine, message: BaseMessage) -> BaseMessage:
    """The message as its true author's, and within the limit: a huge one must not hold up the rest."""
    if is_delegated(message):
        extra = message.additional_kwargs
        message = AIMessage(message.content, id=message.id, name=message.name, additional_kwargs=extra)
    if len(text := text_of(message)) <= MAX_MESSAGE_CHARACTERS:
        return message
    logger.warning("A message of %d characters was stored by its start and its end.", len(text))
    trimmed = shortened(engine.redactor.redact(text), MAX_MESSAGE_CHARACTERS // 20)
    return message.model_copy(update={"content": trimmed})


def _fingerprints(identity: RunIdentity, messages: Sequence[BaseMessage]) -> list[int]:
    thread = hash((identity.user_id, identity.thread_id))
    return [hash((thread, m.id, vars(m).get("tool_call_id"), m.type, text_of(m))) for m in messages]
