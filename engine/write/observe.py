"""Storing what is new in a run of messages, and what follows from it."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.affect import weighed
from langgraph_souvenir.core.extraction.actions import Action
from langgraph_souvenir.core.extraction.episodes import Calls, Setting, Utterance, utterances
from langgraph_souvenir.core.extraction.lessons import find_lessons
from langgraph_souvenir.core.messages import role_of
from langgraph_souvenir.core.records import Event, Record, revised
from langgraph_souvenir.core.redaction import placeholder_types
from langgraph_souvenir.core.redaction.structures import redact_message
from langgraph_souvenir.engine.common.affect_state import update_affect
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.outdate import retire
from langgraph_souvenir.engine.write.reconcile import fact_from
from langgraph_souvenir.stores.chroma.table import batches
from langgraph_souvenir.stores.index.index import message_hash, message_tag
from langgraph_souvenir.stores.transaction import Transaction

_ACTIONS_KEPT = 40
_THREADS_KEPT = 16


@dataclass(slots=True)
class _Work:
    """A thread's latest tool runs: a fix may come several calls of `observe` after the failure."""

    calls: Calls = field(default_factory=Calls)
    actions: dict[str, Action] = field(default_factory=dict)  # by the id of the episode


def observe(
    engine: Engine, messages: Sequence[BaseMessage], setting: Setting, *, defer: bool
) -> list[Record]:
    """Returns the records that were added or reinforced. With `defer`, facts are left to the outbox."""
    clean = [redact_message(engine.redactor, message) for message in messages if role_of(message)]
    with engine.database.reading(setting.owner) as cache:
        work = _work(cache.scratch.setdefault("work", OrderedDict()), setting.thread_id)
    heard = list(utterances(clean, setting, work.calls))
    if engine.affect:
        mode = update_affect(engine, clean, setting).mode
        heard = [replace(each, episodes=[weighed(mode, e) for e in each.episodes]) for each in heard]
    stored: list[Record] = []
    # A batch and its facts fit one request, which is atomic.
    for batch in batches(heard, min(500, engine.database.connection.batch_size // 4)):
        stored += _store(engine, batch, setting, work, defer)
    return stored


def _store(
    engine: Engine, heard: Sequence[Utterance], setting: Setting, work: _Work, defer: bool
) -> list[Record]:
    with engine.database.reading(setting.owner) as cache:
        known = cache.known([episode.id for utterance in heard for episode in utterance.episodes])
        version = cache.changes
    new = [each for each in heard if any(episode.id not in known for episode in each.episodes)]
    runs = {each.episodes[0].id: each.action for each in heard if each.action}
    work.actions = dict(list((work.actions | runs).items())[-_ACTIONS_KEPT - len(runs) :])
    silenced = [each for each in heard if not each.episodes and each.message_id]
    if not new and not silenced:
        return []
    # Embedding is the slow part, so it is done before the owner's lock is taken.
    proposals = [] if defer else [proposal for each in new for proposal in learn.by_rules(each)]
    texts = [episode.text for each in new for episode in each.episodes if episode.id not in known]
    vectors = engine.embedder.by_text([*texts, *(candidate.text for candidate in proposals)])
    with engine.writing(setting.owner) as transaction:
        if transaction.cache is not cache or cache.changes != version:
            known = transaction.cache.known([episode.id for each in new for episode in each.episodes])
        added: dict[str, Record] = {}
        for utterance in [*new, *silenced]:
            _retire_earlier_wording(transaction, utterance, setting)
            for episode in utterance.episodes:
                if episode.id not in known and episode.id not in added:
                    pending = defer and episode.origin == "user"
                    placed = replace(
                        episode, position=transaction.cache.index.last_position + 1, pending=pending
                    )
                    added[episode.id] = transaction.add(placed, vectors.get(episode.text))
        facts = learn.store(engine, transaction, proposals, added, vectors, actor="rules")
        facts += learn.store_habits(engine, transaction, list(added.values()))
        facts += _store_lessons(engine, transaction, work, added)
    for episode in added.values():
        for secret in placeholder_types(episode.text):
            engine.usage.tally(f"redacted:{secret}")
    return [*added.values(), *facts]


def _work(threads: OrderedDict[str | None, _Work], thread_id: str | None) -> _Work:
    threads[thread_id] = threads.get(thread_id) or _Work()
    threads.move_to_end(thread_id)
    if len(threads) > _THREADS_KEPT:
        threads.popitem(last=False)
    return threads[thread_id]


def _retire_earlier_wording(transaction: Transaction, utterance: Utterance, setting: Setting) -> None:
    """An edited message replaces what it said before, and the facts that rested on that alone."""
    if not utterance.message_id or setting.thread_id is None:
        return
    event = Event(setting.now, "superseded", "user", "its message was edited")
    current = {episode.id for episode in utterance.episodes}
    citing = _citing(transaction, setting.thread_id, utterance.message_id)
    found = [record for record in citing if record.id not in current]
    earlier = {old.id: old for old in found if old.kind == "episodic" and old.user_id == setting.user_id}
    since = setting.at or setting.now
    for episode in earlier.values():
        if episode.valid_until is None:
            retire(transaction, replace(episode, pending=False), since, event)
    for fact in found:
        if (
            fact.status == "active"
            and not fact.level
            and fact.sources
            and earlier.keys() >= set(fact.sources)
        ):
            transaction.update(revised(fact, event, status="superseded", valid_until=since))


def _citing(transaction: Transaction, thread_id: str, message_id: str) -> list[Record]:
    """A message's episodes, archived ones too, and the records that cite it first."""
    wanted, indexes, ids = message_hash(thread_id, message_id), [transaction.cache.index], []
    while indexes:
        ids += [i for each in indexes for i in each.ids_at((each.columns["message"] == wanted).nonzero()[0])]
        above = [i for each in indexes if each.top_level for i in each.tagged(message_tag(message_id))]
        indexes = transaction.cache.chains(above) if above else []
    found = transaction.get(ids)
    # A high summary names only its first messages, but a fact names its own evidence.
    evidence = transaction.get(s for fact in found.values() if not fact.level for s in fact.sources).values()
    found |= {e.id: e for e in evidence if (e.thread_id, e.message_ids) == (thread_id, (message_id,))}
    return list(found.values())


def _store_lessons(
    engine: Engine, transaction: Transaction, work: _Work, added: dict[str, Record]
) -> list[Record]:
    if added.keys().isdisjoint(work.actions):
        return []
    ids, lessons = list(work.actions), []
    for candidate, steps in find_lessons(list(work.actions.values())):
        evidence = transaction.get(ids[step] for step in steps)
        if len(evidence) == len(steps) and ids[max(steps)] in added:
            event = Event(engine.now(), "extracted", "rules", "a failure was fixed")
            lessons.append(
                learn.keep(engine, transaction, fact_from(candidate, list(evidence.values()), "tool", event))
            )
    return lessons
