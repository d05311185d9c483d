"""The record that stands for a chain of others."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from langgraph_souvenir.core.compaction.extractive import NOTHING
from langgraph_souvenir.core.records import Event, Outdated, Record, citing, digest
from langgraph_souvenir.core.text.terms import terms

# A record's JSON is limited to 192 KB.
_KEY_TERM_BYTES = 140_000
_MESSAGE_ID_BYTES = 8_000
_MOST_ENTITIES = 12
THREAD_TAG, SPEAKER_TAG = "thread of ", "said by "  # no word holds a space


def summary_of(sources: Sequence[Record], text: str, event: Event) -> Record:
    """Its id follows from its sources, which must be in order and of one owner and user."""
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
    """Every term under a summary, outdated ones too, for `as_of`. If some must go, the common ones do."""
    held = Counter(term for s in sources for term in dict.fromkeys([*s.key_terms, *terms(s.text)]))
    held.update(sorted({SPEAKER_TAG + source.speaker for source in sources if source.speaker}))
    words = (term for term in held if not term.startswith(THREAD_TAG))
    return _within(sorted(words, key=held.__getitem__), _KEY_TERM_BYTES)


def thread_tag(thread_id: str | None) -> str:
    """A key term that says: an episode of this thread was summarised here, and has been deleted since."""
    return f"{THREAD_TAG}{int(digest(thread_id)[:10], 16)}"


def _within(items: Iterable[str], size: int) -> tuple[str, ...]:
    listed = list(items)
    ends = accumulate(len(json.dumps(item)) + 1 for item in listed)
    return tuple(item for item, end in zip(listed, ends, strict=True) if end <= size)
