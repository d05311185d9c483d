"""Finding and wording what a turn should be reminded of, for the node and the middleware."""

from collections.abc import Collection, Sequence

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.limits import MAX_K, MAX_MESSAGE_CHARACTERS, check_count, check_text
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.profile import profile_of, within_budget
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.section import Item, Section
from langgraph_souvenir.core.text.followups import leans_on_earlier, with_subject
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.common.tracing import traced
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.recall import search
from langgraph_souvenir.engine.recall.standing import standing_records
from langgraph_souvenir.nodes.failures import turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.state import latest_user_message

_LOOK_BACK = 12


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
        with turn_goes_on("Recall"), engine.repository.read_once():
            memories = [] if at is None else self._memories(identity, messages, at)
            found = {item.record.id: item for item in [*map(Item, memories), *self.standing(identity)]}
            if new := [item for item in found.values() if item.record.id not in shown]:
                engine.usage.note([record for record in memories if record.id not in shown], engine.now())
                return self.worded(identity, new)
        return None

    def worded(self, identity: RunIdentity, items: Sequence[Item]) -> Section:
        engine = self._engine
        note = affect_state_of(engine, identity.owners).note if engine.affect else ""
        now = engine.now().astimezone(identity.timezone) if identity.timezone else engine.now()
        return Section.of(items, now, note).redacted(engine.redactor.redact)

    def standing(self, identity: RunIdentity) -> list[Item]:
        engine = self._engine
        found = [r for owner in identity.owners for r in standing_records(engine, owner, identity.scope)]
        rules = within_budget(record for record in found if record.category == "rule")
        profile = profile_of((record for record in found if record.space is None), engine.profile_tokens)
        return [*(Item(rule, "rules") for rule in rules), *(Item(each, "profile") for each in profile)]

    @traced("recall")
    def _memories(self, identity: RunIdentity, messages: Sequence[BaseMessage], at: int) -> list[Record]:
        hidden = [(identity.thread_id, message.id) for message in messages if message.id]
        options = search.Search(
            k=self._k,
            max_tokens=self._max_tokens,
            track=False,
            window=hidden,
            scope=identity.scope,
            timezone=identity.timezone,
        )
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


def _is_in_view(record: Record, messages: Sequence[BaseMessage], texts: list[str]) -> bool:
    """A fork, or a history that a client sends again, holds words that were stored under other names."""
    holding = (n for n, text in enumerate(texts) if record.text in text)
    return record.category == "message" and any(role_of(messages[n]) for n in holding)
