"""Storing what is new in a run of messages, and what follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.affect import weighed
from langgraph_souvenir.core.batches import batches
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
from langgraph_souvenir.stores.transaction import Transaction

_ACTIONS_KEPT = 40


@dataclass(slots=True)
class _Work:
    """A thread's latest tool runs: a fix may come several calls of `observe` after the failure."""

    calls: Calls = field(default_factory=Calls)
    actions: dict[str, Action] = field(default_factory=dict)  # by the id of the episode

    @property
    def nbytes(self) -> int:
        outputs = sum(len(action.output) for action in self.actions.values())
        return 1_000 + outputs + len(repr(self.calls))


def observe(
    engine: Engine, messages: Sequence[BaseMessage], setting: Setting, *, defer: bool
) -> list[Record]:
    """Returns the records that were added or reinforced. With `defer`, facts are left to the outbox."""
    clean = [redact_message(engine.redactor, message) for message in messages if role_of(message)]
    with engine.repository.read(setting.owner):  # so that another worker's erasure drops the work
        work = engine.repository.scratch.get(setting.owner, ("work", setting.thread_id)) or _Work()
    heard = list(utterances(clean, setting, work.calls))
    if engine.affect:
        mode = update_affect(engine, clean, setting).mode
        heard = [replace(each, episodes=[weighed(mode, e) for e in each.episodes]) for each in heard]
    written: list[Record] = []
    # A batch and its facts fit one request, which is atomic.
    for batch in batches(heard, min(500, engine.repository.batch_size // 4)):
        written += _store(engine, batch, setting, work, defer)
    engine.repository.scratch.put(setting.owner, ("work", setting.thread_id), work, work.nbytes)
    return written


def _store(
    engine: Engine, heard: Sequence[Utterance], setting: Setting, work: _Work, defer: bool
) -> list[Record]:
    with engine.repository.read(setting.owner) as stored:
        known = stored.known([episode.id for utterance in heard for episode in utterance.episodes])
        revision = stored.revision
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
    with engine.repository.write(setting.owner) as transaction:
        if transaction.revision != revision:
            known = transaction.known([episode.id for each in new for episode in each.episodes])
        added: dict[str, Record] = {}
        for utterance in [*new, *silenced]:
            _retire_earlier_wording(transaction, utterance, setting)
            for episode in utterance.episodes:
                if episode.id not in known and episode.id not in added:
                    pending = defer and episode.origin == "user"
                    placed = replace(episode, position=transaction.last_position + 1, pending=pending)
                    added[episode.id] = transaction.add(placed, vectors.get(episode.text))
        facts = learn.store(engine, transaction, proposals, added, vectors, actor="rules")
        facts += learn.store_habits(engine, transaction, list(added.values()))
        facts += _store_lessons(engine, transaction, work, added)
    for episode in added.values():
        for secret in placeholder_types(episode.text):
            engine.usage.tally(f"redacted:{secret}")
    return [*added.values(), *facts]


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
    found = transaction.get(transaction.of_message(thread_id, message_id))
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
