"""Records which memories a message shows, so that erasure can follow them into a thread."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from langgraph_souvenir.core.messages import SECTION_PREFIX
from langgraph_souvenir.core.records import Owner, digest
from langgraph_souvenir.core.section import Section, SectionLine
from langgraph_souvenir.core.thinking import without_thinking
from langgraph_souvenir.core.turns import TurnSettings
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.nodes.failures import turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity

Entry = tuple[Owner, str]
# Keys of a message's additional_kwargs: the records that its lines show, or that its tool call wrote.
SHOWS, WROTE = "souvenir_shows", "souvenir_wrote"
_ERASED = "[erased]"


def provenance_of(entries: Sequence[Entry]) -> dict[str, Any]:
    """Return the entries as plain data. Names are spelt as numbers, so that no redactor changes them."""
    owners = list(dict.fromkeys(owner for owner, _ in entries))
    return {
        "owners": [[owner.type, [*map(ord, owner.name)]] for owner in owners],
        "records": [[owners.index(owner), record_id] for owner, record_id in entries],
    }


def section_message(section: Section, place: str) -> dict[str, Any]:
    """Return a section as a message. It has the user's role, since some models refuse a later system message.

    It is a dict, since LangGraph streams the message objects that a node returns, but no dicts.
    """
    message_id = f"{SECTION_PREFIX}{place}-{digest(section.text)}"
    return {"role": "user", "content": section.text, "id": message_id, SHOWS: provenance_of(section.entries)}


def place_before(message: BaseMessage) -> str:
    """Name the place just before a message. An edited message has another."""
    return digest(message.id, message.text)


def place_of(message: BaseMessage) -> str | None:
    """Return the place that a section was made for. None for any other message."""
    if message.id and message.id.startswith(SECTION_PREFIX):
        return message.id.removeprefix(SECTION_PREFIX).partition("-")[0]
    return None


def placed(sections: Iterable[BaseMessage], messages: Iterable[BaseMessage]) -> list[BaseMessage]:
    """Put each section before the message that it was made for. Leave the other sections out."""
    waiting: dict[str | None, list[BaseMessage]] = {}
    for section in sections:
        waiting.setdefault(place_of(section), []).append(section)
    result: list[BaseMessage] = []
    for message in messages:
        result += [*waiting.pop(place_before(message), ()), message] if waiting else [message]
    return result


def joined(sections: Iterable[BaseMessage], messages: Iterable[BaseMessage]) -> list[BaseMessage]:
    """Place each section inside the user's message that follows it: some models need roles to alternate."""
    result: list[BaseMessage] = []
    for message in reversed(placed(sections, messages)):
        if place_of(message) and result and result[-1].type == "human":
            content = result[-1].content
            text = message.text
            both = (
                f"{text}\n\n{content}"
                if isinstance(content, str)
                else [{"type": "text", "text": text}, *content]
            )
            result[-1] = result[-1].model_copy(update={"content": both})
        else:
            result.append(message)
    return result[::-1]


def without_hidden_sections(
    messages: Sequence[BaseMessage], thread: Sequence[BaseMessage], identity: RunIdentity
) -> list[BaseMessage]:
    """Drop the sections that this run may not see: all with memory off, or those of another scope."""
    if not identity.recalls:
        return [message for message in messages if not place_of(message)]
    marked = (message for message in thread if message.type == "human" and message.additional_kwargs)
    hidden = {place_before(m) for m in marked if TurnSettings.of([m]).scope not in (None, identity.scope)}
    return [message for message in messages if place_of(message) not in hidden]


def section_in(message: BaseMessage) -> Section | None:
    entries = _entries(message, SHOWS)
    return Section.parse(str(message.text), entries) if entries else None


def shown_in(messages: Iterable[BaseMessage]) -> Counter[str]:
    marked = (message for message in messages if message.additional_kwargs)
    return Counter(record_id for message in marked for _, record_id in _entries(message, SHOWS))


def purged(
    engine: Engine, messages: Sequence[BaseMessage], reader: str | None = None, *, refresh: bool = True
) -> list[BaseMessage]:
    """Take erased memories out of the messages, and with a `reader`, those of any other user.

    Messages that stay whole are the same objects. With `refresh=False` a server is not asked what other
    workers have erased: that is for a step after which another one checks, before any model call.
    """
    marked = [message for message in messages if message.additional_kwargs]
    entries = {entry for message in marked for key in (SHOWS, WROTE) for entry in _entries(message, key)}
    gone = _erased(engine, entries, refresh)
    if reader is not None:
        gone |= {record_id for owner, record_id in entries if owner.type == "user" and owner.name != reader}
    if not gone:
        return list(messages)
    kept: list[BaseMessage] = []
    calls: set[str] = set()
    for message in reversed(messages):  # a result says what became of its call
        if isinstance(message, ToolMessage) and any(i in gone for _, i in _entries(message, WROTE)):
            calls.add(message.tool_call_id)
        elif isinstance(message, AIMessage) and calls:
            message, calls = _without_arguments(message, calls), set()
        if left := _without_lines(message, gone):
            kept.append(left)
    return kept[::-1]


def _entries(message: BaseMessage, key: str) -> tuple[Entry, ...]:
    if not (provenance := message.additional_kwargs.get(key)):
        return ()
    try:
        owners = [_owner(kind, *spelling) for kind, spelling in provenance["owners"]]
        return tuple([(owners[number], str(record_id)) for number, record_id in provenance["records"]])
    except (TypeError, ValueError, LookupError, OverflowError):  # a client can send anything back
        return ()


@lru_cache
def _owner(kind: str, *spelling: int) -> Owner:
    name = "".join(map(chr, spelling))
    return Owner.of(name) if kind == "user" else Owner.of(space=name)


def _erased(engine: Engine, entries: Collection[Entry], refresh: bool) -> set[str]:
    erased: set[str] = set()
    owners = {owner for owner, _ in entries}
    with (
        turn_goes_on("Checking for erased memories"),
        nullcontext() if refresh else engine.repository.read_once(*owners),
    ):
        for owner in owners:
            erased |= engine.repository.erased_among(owner, (i for home, i in entries if home == owner))
    return erased


def _without_lines(message: BaseMessage, gone: set[str]) -> BaseMessage | None:
    if gone.isdisjoint(shown_in([message])):
        return message
    section = section_in(message)
    # If something has reshaped the text, its lines cannot be told apart, and all of it goes.
    left = section.without(gone) if section else Section((SectionLine(_ERASED),))
    if not left.entries and isinstance(message, HumanMessage):
        return None
    extra = {**message.additional_kwargs, SHOWS: provenance_of(left.entries)}
    return message.model_copy(update={"content": left.text, "additional_kwargs": extra})


def _without_arguments(message: AIMessage, ids: set[str]) -> AIMessage:
    """Blank the text of these calls: a model that still saw it could store it again."""
    blank: dict[object, dict[str, Any]] = {
        call["id"]: {**call["args"], "text": _ERASED}
        for call in message.tool_calls
        if call["id"] in ids and call["args"].get("text") != _ERASED
    }
    if not blank:
        return message

    def blanked(part: Any) -> Any:
        """Blank the copy of the arguments that each provider keeps under a key of its own."""
        args = blank.get(part.get("call_id") or part.get("id")) if isinstance(part, dict) else None
        if args is None:
            return part
        forms = {"args": args, "input": args} | dict.fromkeys(("arguments", "partial_json"), json.dumps(args))
        return {key: forms.get(key, value) for key, value in part.items()}

    content, extra = message.content, message.additional_kwargs
    changes = {
        "tool_calls": [*map(blanked, message.tool_calls)],
        "content": content if isinstance(content, str) else [*map(blanked, content)],
        "additional_kwargs": {key: extra[key] for key in extra if key not in ("tool_calls", "function_call")},
    }
    return without_thinking(message.model_copy(update=changes))
