"""Keeps an agent from copying a user's private memory into a shared space."""

from dataclasses import replace

import numpy as np

from langgraph_souvenir.core.passages import Statement
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.nodes.callers import Caller
from langgraph_souvenir.stores.engine import Engine
from langgraph_souvenir.stores.operations import recalling
from langgraph_souvenir.stores.search import traits
from langgraph_souvenir.tools.consent import UserWords

_NEAREST = 16
_PERSONAL = frozenset({"health", "identity", "home", "relation"})


def repeats_private_memory(engine: Engine, caller: Caller, note: Record, words: UserWords) -> bool:
    """Whether the note restates a personal fact, or what the user said only in other threads.

    What they say in this thread about the work is what a team is there to note. The check goes by
    words, so a free paraphrase passes.
    """
    for record in _nearest(engine, Owner.of(caller.user_id), note.text):
        is_personal = record.vital or record.category in _PERSONAL
        is_from_elsewhere = record.origin in ("user", "inferred") and record.thread_id != caller.thread_id
        if not (is_personal or is_from_elsewhere):
            continue
        stated = [sentence for sentence in sentences(record.text) if not sentence.endswith("?")]
        repeated = any(Statement(replace(record, text=each)).in_any(note.text) for each in stated)
        if repeated and (is_personal or not (words.back(note) or words.back(record))):
            return True
    return False


def _nearest(engine: Engine, owner: Owner, text: str) -> list[Record]:
    """Recall may show an episode in place of its fact, so the nearest facts are added."""
    hits = recalling.recall(engine, text, [owner], recalling.Search(k=_NEAREST, track=False))
    [vector] = engine.embedder.documents([text])
    with engine.library.reading(owner) as shelf:
        rows = shelf.index.having(traits.FACT)
        best = rows[np.argsort(-shelf.index.cosines(vector)[rows])[:_NEAREST]] if len(rows) else rows
        return [*shelf.get(shelf.index.ids_at(best)).values(), *(hit.record for hit in hits)]
