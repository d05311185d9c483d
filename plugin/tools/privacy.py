"""Keeps an agent from copying a user's private memory into a shared space."""

import re
from dataclasses import replace

from langgraph_souvenir.core.passages import Statement
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.recall import search
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.tools.consent import UserWords

_NEAREST = 16
_PERSONAL = frozenset({"health", "identity", "home", "relation"})
_ABOUT_WORK = frozenset({"decision", "project"})
_OF_ONESELF = re.compile(
    r"(?i)\b(?:i|my|je|j|mon|ma|mes)\b|[^\x00-\u024f\W]"
)  # or a script that we cannot read


def repeats_private_memory(engine: Engine, identity: RunIdentity, note: Record, words: UserWords) -> bool:
    """Tell whether the note restates a personal fact, or what the user said only in other threads.

    What they say in this thread about the work is what a team is there to note. The check goes by
    words, so a free paraphrase passes.
    """
    for record in _nearest(engine, Owner.of(identity.user_id), note):
        is_personal = record.vital or record.category in _PERSONAL
        is_from_elsewhere = record.origin in ("user", "inferred") and record.thread_id != identity.thread_id
        if not (is_personal or is_from_elsewhere):
            continue
        repeated = any(_gives_away(note.text, statement) for statement in _statements(record))
        if repeated and (is_personal or not (words.back(note) or words.back(record))):
            return True
    return False


def _statements(record: Record) -> list[Record]:
    """Return a fact as it is, and of a message the sentences in which the user speaks of themselves."""
    if record.is_fact:
        return [record]
    own = (each for each in sentences(record.text) if _OF_ONESELF.search(each) and not each.endswith("?"))
    return [replace(record, text=sentence) for sentence in own]


def _gives_away(note: str, statement: Record) -> bool:
    if statement.category in _ABOUT_WORK:  # a finding shares words with these, and says more
        return Statement(statement).is_restated_by(replace(statement, text=note))
    written = set(terms(note))
    telling = Statement(statement).words
    shared = {form for forms in telling for form in forms[:1] if not written.isdisjoint(forms)}
    if len(shared) < 2:
        return len(shared) == len(telling) == 1 and statement.category == "health"
    return 2 * len(shared) >= len(telling) or not shared.isdisjoint(terms(" ".join(statement.entities)))


def _nearest(engine: Engine, owner: Owner, note: Record) -> list[Record]:
    """Return what the note recalls, and the nearest facts, for which recall may show an episode."""
    hits = search.recall(engine, note.text, [owner], search.Search(k=_NEAREST, track=False, scope=note.scope))
    [vector] = engine.embedder.documents([note.text])
    with engine.repository.read(owner) as stored:
        return [*stored.nearest_facts(vector, _NEAREST), *(hit.record for hit in hits)]
