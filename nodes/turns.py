"""The work of a turn, shared by the nodes, the middleware and the tools."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.errors import RedactionError, cause_of
from langgraph_souvenir.core.limits import MAX_K, MAX_MESSAGE_CHARACTERS, check_count, check_text
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.section import Section
from langgraph_souvenir.core.text.followups import leans_on_earlier, with_subject
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.nodes.callers import Caller
from langgraph_souvenir.stores.engine import Engine
from langgraph_souvenir.stores.memory import Memory, engine_of
from langgraph_souvenir.stores.operations import recalling, threads
from langgraph_souvenir.stores.search.index import message_hash

logger = logging.getLogger("langgraph_souvenir")
_RULE_TOKENS = 400
_LOOK_BACK = 12
_SEEN_MESSAGES = 50_000


@contextmanager
def turn_goes_on(step: str) -> Iterator[None]:
    """A failure of memory must not cost the user their answer. A failure of redaction must."""
    try:
        yield
    except RedactionError:
        raise
    except Exception as error:  # noqa: BLE001  The store, the embedder and their clients can raise anything.
        logger.warning("%s failed, and the turn goes on without it: %s", step, cause_of(error))


def latest_user_message(messages: Sequence[BaseMessage]) -> int | None:
    return next((n for n in reversed(range(len(messages))) if role_of(messages[n]) == "user"), None)


def erased_in(engine: Engine, sections: Iterable[Section]) -> set[str]:
    """The ids, among those that these sections show, of records that have since been erased."""
    entries = {entry for section in sections for entry in section.entries}
    erased: set[str] = set()
    with turn_goes_on("Checking for erased memories"):
        for owner in {owner for owner, _ in entries}:
            erased |= engine.library.erased_among(owner, (i for home, i in entries if home == owner))
    return erased


class Recaller:
    """Finds what a turn should be reminded of."""

    def __init__(self, memory: Memory, k: int, max_tokens: int | None) -> None:
        self._engine = engine_of(memory)
        self._k = check_count("k", k, MAX_K)
        self._max_tokens = recalling.token_budget(k, max_tokens)

    def section(
        self, caller: Caller, messages: Sequence[BaseMessage], shown: Collection[str]
    ) -> Section | None:
        """For the latest user message: the rules and memories whose ids are not among those `shown`."""
        engine, at = self._engine, latest_user_message(messages)
        with turn_goes_on("Recall"):
            if caller.thread_id is not None:
                threads.register(engine, caller.thread_id, caller.user_id, caller.spaces)
            memories = [] if at is None else self._memories(caller, messages, at)
            found = {record.id: record for record in [*self._rules(caller), *memories]}
            if new := [record for record in found.values() if record.id not in shown]:
                engine.usage.note([record for record in memories if record.id not in shown], engine.now())
                return Section.of(new, engine.now())
        return None

    def _memories(self, caller: Caller, messages: Sequence[BaseMessage], at: int) -> list[Record]:
        window = {message.id: message for message in messages if message.id}
        hidden = [message_hash(caller.thread_id, message_id) for message_id in window]
        search = recalling.Search(k=self._k, max_tokens=self._max_tokens, track=False, window=hidden)
        hits = recalling.recall(self._engine, self._query(messages, at), caller.owners, search)
        return [hit.record for hit in hits if not _copied_into(window, hit.record)]

    def _query(self, messages: Sequence[BaseMessage], at: int) -> str:
        redact = self._engine.redactor.redact
        text = redact(text_of(messages[at]))
        if leans_on_earlier(text):
            before = [
                message for message in messages[max(0, at - _LOOK_BACK) : at] if role_of(message) == "user"
            ]
            text = with_subject(text, [redact(text_of(message)) for message in reversed(before)])
        return check_text("query", shortened(text, MAX_MESSAGE_CHARACTERS), MAX_MESSAGE_CHARACTERS)

    def _rules(self, caller: Caller) -> list[Record]:
        """As many as fit their budget: the pinned, then the most important, then the newest."""
        ready = [owner for owner in caller.owners if not self._engine.library.is_warming(owner)]
        rules = [rule for owner in ready for rule in recalling.standing_rules(self._engine, owner)]
        budget, kept = _RULE_TOKENS, set()
        for rule in sorted(
            rules, key=lambda rule: (rule.pinned, rule.importance, rule.last_said_at), reverse=True
        ):
            if tokens(rule.text) <= budget:
                budget -= tokens(rule.text)
                kept.add(rule.id)
        return [rule for rule in rules if rule.id in kept]


class Recorder:
    """Hands a thread's messages to the memory, sparing it those that it has had."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._engine = engine_of(memory)
        self._seen: OrderedDict[int, None] = OrderedDict()
        self._lock = threading.Lock()

    def record(self, caller: Caller, messages: Sequence[BaseMessage]) -> None:
        prints = [_fingerprint(caller, message) for message in messages]
        first = next((n for n, each in enumerate(prints) if each not in self._seen), None)
        if first is None:
            return
        # From the start of the turn, so that a tool's result comes with its call.
        start = latest_user_message(messages[: first + 1]) or 0
        with turn_goes_on("Storing the turn"):
            if caller.thread_id is not None:
                threads.register(self._engine, caller.thread_id, caller.user_id, None)
            fitting = [self._within_limit(message) for message in messages[start:]]
            self._memory.observe(fitting, user_id=caller.user_id, thread_id=caller.thread_id)
            with self._lock:
                self._seen.update(dict.fromkeys(prints[first:]))
                while len(self._seen) > _SEEN_MESSAGES:
                    self._seen.popitem(last=False)

    def _within_limit(self, message: BaseMessage) -> BaseMessage:
        """One huge message must not keep the rest of the thread from being stored."""
        if len(text := text_of(message)) <= MAX_MESSAGE_CHARACTERS:
            return message
        logger.warning("A message of %d characters was stored by its start and its end.", len(text))
        trimmed = shortened(self._engine.redactor.redact(text), MAX_MESSAGE_CHARACTERS // 20)
        return message.model_copy(update={"content": trimmed})


def _fingerprint(caller: Caller, message: BaseMessage) -> int:
    return hash((caller.user_id, caller.thread_id, message.id, message.type, text_of(message)))


def _copied_into(window: dict[str, BaseMessage], record: Record) -> bool:
    """A fork holds messages that were stored under another thread."""
    return any(i in window and record.text in text_of(window[i]) for i in record.message_ids[:1])
