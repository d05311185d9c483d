"""Finding and wording what a turn should be reminded of, for the node and the middleware."""

from collections.abc import Mapping, Sequence

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.extraction.answers import offer_accepted, question_answered
from langgraph_souvenir.core.limits import MAX_K, MAX_MESSAGE_CHARACTERS, check_count, check_text
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.section import Item, Section
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.followups import leans_on_earlier, with_subject
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.turns import latest_user_message
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.common.tracing import traced
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.recall import reminders
from langgraph_souvenir.engine.recall.options import Search, token_budget
from langgraph_souvenir.nodes.failures import turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity

_LOOK_BACK = 12


class Recaller:
    """Finds what a turn should be reminded of."""

    def __init__(self, memory: Memory, k: int, max_tokens: int | None) -> None:
        self._engine = engine_of(memory)
        self._k = check_count("k", k, MAX_K)
        self._max_tokens = token_budget(k, max_tokens)

    def section(
        self, identity: RunIdentity, messages: Sequence[BaseMessage], shown: Mapping[str, int]
    ) -> Section | None:
        """Return the section for the latest user message, or None if there is nothing new to tell.

        Args:
            messages: Those that the model will see, and that so need no recalling.
            shown: How often each record stands in the earlier sections that the model will see.
        """
        engine = self._engine
        with turn_goes_on("Recall"), engine.repository.read_once():
            if items := self.items(identity, messages, shown):
                engine.usage.note([item.record for item in items if item.is_hit], engine.now())
                return self.worded(identity, items)
        return None

    @traced("recall")
    def items(
        self, identity: RunIdentity, messages: Sequence[BaseMessage], shown: Mapping[str, int] | None = None
    ) -> list[Item]:
        """List what `section` would show, without counting it as used."""
        at = latest_user_message(messages)
        search = Search(
            k=self._k,
            max_tokens=self._max_tokens,
            track=False,
            for_model=True,
            scope=identity.scope,
            timezone=identity.timezone,
            thread_id=identity.thread_id,
            window=[message.id for message in messages if message.id],
        )
        query = "" if at is None else self._query(messages, at)
        items = reminders.for_turn(self._engine, query, identity.owners, search, shown or {})
        texts = list(map(text_of, messages))
        return [item for item in items if not _is_in_view(item.record, messages, texts)]

    def standing(self, identity: RunIdentity) -> list[Item]:
        """List the rules and the profile."""
        return self.items(identity, [])

    def worded(self, identity: RunIdentity, items: Sequence[Item]) -> Section:
        engine = self._engine
        note = affect_state_of(engine, identity.owners).note if engine.affect else ""
        now = engine.now().astimezone(identity.timezone) if identity.timezone else engine.now()
        return Section.of(items, now, note).redacted(engine.redactor.redact)

    def _query(self, messages: Sequence[BaseMessage], at: int) -> str:
        """Return the user's message, with what it leaves out: the assistant's offer, or a request before."""
        redact = self._engine.redactor.redact
        text, before = redact(text_of(messages[at])), messages[max(0, at - _LOOK_BACK) : at]
        last = next((message for message in reversed(before) if role_of(message)), None)
        reply = redact(text_of(last)) if last and role_of(last) == "agent" else ""
        if asked := question_answered(reply, text) or offer_accepted(reply, text):
            text = asked if is_small_talk(text) else f"{asked} {text}"
        elif leans_on_earlier(text):
            requests = [redact(text_of(each)) for each in reversed(before) if role_of(each) == "user"]
            text = with_subject(text, requests)
        return check_text("query", shortened(text, MAX_MESSAGE_CHARACTERS), MAX_MESSAGE_CHARACTERS)


def _is_in_view(record: Record, messages: Sequence[BaseMessage], texts: list[str]) -> bool:
    """Tell whether the model sees a message's words anyway, as in a fork or a history that is sent again."""
    if record.category != "message":
        return False
    question, said = split_exchange(record.text)
    holding = (n for n, text in enumerate(texts) if said in text and role_of(messages[n]))
    return any(not question or (n > 0 and question_answered(texts[n - 1], said) == question) for n in holding)
