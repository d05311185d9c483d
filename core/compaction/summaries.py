"""Builds a summary's record, with the key terms by which the records under it are found."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from langgraph_souvenir.core.compaction.extractive import NOTHING
from langgraph_souvenir.core.records import FILTER_FIELDS, Event, Outdated, Record, Scalar, citing, digest
from langgraph_souvenir.core.text.terms import terms

# A record's JSON is limited to 192 KB.
_KEY_TERM_BYTES = 140_000
_MESSAGE_ID_BYTES = 8_000
_LONGEST_ITEM = 1_000  # a list with less room left than this may have been cut short
_MOST_ENTITIES = 12
THREAD_TAG, SPEAKER_TAG, FIELD_TAG = "thread of ", "said by ", "field "  # no word holds a space
FIELDS_TAG = f"{FIELD_TAG}list"  # on a summary that has the `field_term` of every value under it


def summary_of(sources: Sequence[Record], text: str, event: Event) -> Record:
    """Build the summary of these sources, which must be in order and of one owner, user and scope."""
    first = sources[0]
    entities = Counter(name for source in sources for name in source.entities if name in text)
    return Record(
        id=digest("summary", *(source.id for source in sources)),
        text=text,
        kind="semantic",
        origin=first.origin if len({source.origin for source in sources}) == 1 else "inferred",
        category="summary",
        level=1 + max(source.level for source in sources),
        importance=max(source.importance for source in sources),
        occurred_at=first.occurred_at,
        said_at=first.said_at,
        last_said_at=max(source.last_said_at for source in sources),
        user_id=first.user_id,
        space=first.space,
        scope=first.scope,
        thread_id=first.thread_id if len({source.thread_id for source in sources}) == 1 else None,
        message_ids=_within(dict.fromkeys(i for s in sources for i in s.message_ids), _MESSAGE_ID_BYTES),
        entities=tuple(name for name, _ in entities.most_common(_MOST_ENTITIES)),
        position=max(source.position for source in sources),
        links=citing(source.id for source in sources),
        key_terms=key_terms_of(sources),
        outdated=(Outdated(0, len(text), first.said_at),) if text == NOTHING else (),
        trace=(event,),
    )


def key_terms_of(sources: Sequence[Record]) -> tuple[str, ...]:
    """List every term and field under a summary, rarest first. If they do not all fit, common ones go."""
    held = Counter(chain.from_iterable(dict.fromkeys(_terms_in(source)) for source in sources))
    held.update(sorted({SPEAKER_TAG + source.speaker for source in sources if source.speaker}))
    listed = sorted((t for t in held if not t.startswith((THREAD_TAG, FIELDS_TAG))), key=held.__getitem__)
    if all(FIELDS_TAG in source.key_terms for source in sources if source.level):
        listed.append(FIELDS_TAG)  # last, so that it is the first to go
    return _within(listed, _KEY_TERM_BYTES)


def lists_all_terms(summary: Record) -> bool:
    """Tell whether a summary's key terms are sure to include every term under it."""
    return FIELDS_TAG in summary.key_terms[-1:] or _has_room(summary.key_terms, _KEY_TERM_BYTES)


def lists_all_messages(summary: Record) -> bool:
    """Tell whether a summary's message ids are sure to include every message under it."""
    return _has_room(summary.message_ids, _MESSAGE_ID_BYTES)


def may_hold_thread(summary: Record, thread_id: str | None) -> bool:
    """Tell whether an episode of this thread may still be stored under a summary."""
    if summary.thread_id is not None:
        return summary.thread_id == thread_id
    is_listed = thread_id is None or field_term("thread_id", thread_id) in summary.key_terms
    return is_listed or FIELDS_TAG not in summary.key_terms[-1:]


def metadata_terms(record: Record) -> list[str]:
    """Return the terms of the values in a record's metadata."""
    return [term for value in record.metadata.values() for term in terms(str(value))]


def field_term(name: str, value: Scalar) -> str:
    """Return the key term which says that a record under a summary has this value, for `where`."""
    return FIELD_TAG + _number(name, int(value) if isinstance(value, float) and value.is_integer() else value)


def thread_tag(thread_id: str | None) -> str:
    """Return the key term which says that retention deleted an episode of this thread under a summary."""
    return THREAD_TAG + _number(thread_id)


def _terms_in(source: Record) -> list[str]:
    fields = {**source.metadata, **{name: getattr(source, name) for name in FILTER_FIELDS}}
    tags = [field_term(name, value) for name, value in fields.items() if value is not None]
    return [*source.key_terms, *terms(source.text), *metadata_terms(source), *tags]


def _number(*parts: object) -> str:
    return str(int(digest(*parts)[:10], 16))


def _has_room(items: Sequence[str], size: int) -> bool:
    return len(json.dumps(items, separators=(",", ":"))) < size - _LONGEST_ITEM


def _within(items: Iterable[str], size: int) -> tuple[str, ...]:
    listed = tuple(items)
    if _has_room(listed, size):
        return listed
    ends = accumulate(len(json.dumps(item)) + 1 for item in listed)
    return tuple(item for item, end in zip(listed, ends, strict=True) if end <= size)
