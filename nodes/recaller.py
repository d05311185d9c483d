"""Finding and wording what a turn should be reminded of, for the node and the middleware."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.limits import MAX_K, MAX_MESSAGE_CHARACTERS, check_count, check_text
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.section import Section
from langgraph_souvenir.core.text.followups import leans_on_earlier, with_subject
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.tracing import traced
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.recall import search
from langgraph_souvenir.nodes.failures import turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.state import latest_user_message

_RULE_TOKENS = 400
_LOOK_BACK = 12


def settled(engine: Engine, section: Section) -> Section:
    """Redacted now, labels and all, so that redacting the thread later leaves the request as it was."""
    lines = (engine.redactor.redact(line).replace("\n", " ") for line in section.text.split("\n"))
    return replace(section, text="\n".join(lines))


class Recaller:
    """Finds what a turn should be reminded of."""

    def __init__(self, memory: Memory, k: int, max_tokens: int | None) -> None:
        self._engine = engine_of(memory)
        self._k = check_count("k", k, MAX_K)
        self._max_tokens = search.token_budget(k, max_tokens)

    def section(
        self, identity: RunIdentity, messages: Sequence[BaseMessage], shown: Collection[str]
    ) -> Section | None:
        """For the latest user message: the rules and memories whose ids are not among those `shown`.

        `messages` are those that the model will see, and so need no recalling.
        """
        engine, at = self._engine, latest_user_message(messages)
        with turn_goes_on("Recall"):
            memories = [] if at is None else self._memories(identity, messages, at)
            found = {record.id: record for record in [*self.rules(identity), *memories]}
            if new := [record for record in found.values() if record.id not in shown]:
                engine.usage.note([record for record in memories if record.id not in shown], engine.now())
                return self.worded(identity, new)
        return None

    def worded(self, identity: RunIdentity, records: Sequence[Record]) -> Section:
        engine = self._engine
        note = affect_state_of(engine, identity.owners).note if engine.affect else ""
        return settled(engine, Section.of(records, engine.now(), note))

    @traced("recall")
    def _memories(self, identity: RunIdentity, messages: Sequence[BaseMessage], at: int) -> list[Record]:
        hidden = [(identity.thread_id, message.id) for message in messages if message.id]
        options = search.Search(k=self._k, max_tokens=self._max_tokens, track=False, window=hidden)
        hits = search.recall(self._engine, self._query(messages, at), identity.owners, options)
        texts = list(map(text_of, messages))
        return [hit.record for hit in hits if not _is_in_view(hit.record, messages, texts)]

    def _query(self, messages: Sequence[BaseMessage], at: int) -> str:
        redact = self._engine.redactor.redact
        text = redact(text_of(messages[at]))
        if leans_on_earlier(text):
            before = [
                message for message in messages[max(0, at - _LOOK_BACK) : at] if role_of(message) == "user"
            ]
            text = with_subject(text, [redact(text_of(message)) for message in reversed(before)])
        return check_text("query", shortened(text, MAX_MESSAGE_CHARACTERS), MAX_MESSAGE_CHARACTERS)

    def rules(self, identity: RunIdentity) -> list[Record]:
        """As many as fit their budget: the pinned, then the most important, then the newest."""
        ready = [owner for owner in identity.owners if not self._engine.repository.is_warming(owner)]
        rules = [rule for owner in ready for rule in search.standing_rules(self._engine, owner)]
        budget, kept = _RULE_TOKENS, set()
        for rule in sorted(
            rules, key=lambda rule: (rule.pinned, rule.importance, rule.last_said_at), reverse=True
        ):
            if tokens(rule.text) <= budget:
                budget -= tokens(rule.text)
                kept.add(rule.id)
        return [rule for rule in rules if rule.id in kept]


def _is_in_view(record: Record, messages: Sequence[BaseMessage], texts: list[str]) -> bool:
    """A fork, or a history that a client sends again, holds words that were stored under other names."""
    holding = (n for n, text in enumerate(texts) if record.text in text)
    return record.category == "message" and any(role_of(messages[n]) for n in holding)
