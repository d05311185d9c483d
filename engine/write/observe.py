"""Storing what is new in a run of messages, and what follows from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.affect import weighed
from langgraph_souvenir.core.extraction.actions import Action
from langgraph_souvenir.core.extraction.episodes import Calls, Setting, Utterance, message_key, utterances
from langgraph_souvenir.core.extraction.lessons import find_lessons
from langgraph_souvenir.core.messages import role_of, text_of, time_of
from langgraph_souvenir.core.records import Event, Record, revised
from langgraph_souvenir.core.redaction import placeholder_types
from langgraph_souvenir.core.redaction.conversation import possible_questions, redact_messages
from langgraph_souvenir.engine.common.affect_state import update_affect
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.outdate import retire
from langgraph_souvenir.engine.write.reconcile import fact_from
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.transaction import Transaction

# What is left to the outbox. A model only adds to the facts that the built-in rules find at once. An
# application's extractor replaces them, but for standing rules and what safety depends on.
Deferral = Literal["nothing", "more facts", "facts"]
_ACTIONS_KEPT = 40
_EDITED = "its message was edited"
_RETRY = timedelta(hours=1)  # the same bare words within this time are a retry
_PAUSE = timedelta(days=7)  # a later message in the thread no longer answers its last question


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
    engine: Engine, messages: Sequence[BaseMessage], setting: Setting, *, defer: Deferral = "nothing"
) -> list[Record]:
    """Store the messages that are new, and their facts. Return the records added or reinforced."""
    messages = [message for message in messages if role_of(message)]
    with engine.repository.read(setting.owner) as stored:  # so that another worker's erasure drops the work
        work = engine.repository.scratch.get(setting.owner, ("work", setting.thread_id)) or _Work()
        last_reply = _last_reply(stored, messages, setting)
        question = last_reply or _earlier_request(engine, stored, messages, setting)
    clean = redact_messages(engine.redactor, messages, after=question)
    heard = list(utterances(clean, setting, work.calls, last_reply))
    if engine.affect:
        mode = update_affect(engine, clean, setting).mode
        heard = [replace(each, episodes=[weighed(mode, e) for e in each.episodes]) for each in heard]
    written: list[Record] = []
    # A batch and its facts fit one request, which is atomic.
    for batch in _batched(heard, min(500, engine.repository.batch_size // 4)):
        written += _store(engine, batch, setting, work, defer)
    engine.repository.scratch.put(setting.owner, ("work", setting.thread_id), work, work.nbytes)
    return written


def _last_reply(stored: OwnerRecords, messages: Sequence[BaseMessage], setting: Setting) -> str:
    """Return the assistant's stored message just before these, or "" if the thread ends otherwise."""
    if not messages or role_of(messages[0]) != "user":
        return ""
    last = stored.last_message(setting.thread_id, setting.scope)
    if not last or last[0].origin != "agent" or last[0].user_id != setting.user_id:
        return ""
    said_at = time_of(messages[0]) or setting.at or setting.now
    is_recent = timedelta(0) <= said_at - last[0].said_at < (_PAUSE if setting.thread_id else _RETRY)
    opening = last[0].text.partition("[REDACTED")[0]
    is_resent = any(
        role_of(each) == "agent" and text_of(each).strip().startswith(opening) for each in messages
    )
    return "\n".join(piece.text for piece in last) if is_recent and not is_resent else ""


def _earlier_request(
    engine: Engine, stored: OwnerRecords, messages: Sequence[BaseMessage], setting: Setting
) -> str:
    """If the first message is a password that is being sent again, return a question that asks for it."""
    for question in possible_questions(messages[0]) if messages else ():
        heard = utterances(redact_messages(engine.redactor, messages[:1], after=question), setting, Calls())
        if stored.known([episode.id for each in heard for episode in each.episodes]):
            return question
    return ""


def _batched(heard: Sequence[Utterance], most: int) -> Iterator[list[Utterance]]:
    """Group whole messages, with at most so many episodes in a group unless one message has more."""
    batch: list[Utterance] = []
    size = 0
    for utterance in heard:
        if batch and size + max(1, len(utterance.episodes)) > most:
            yield batch
            batch, size = [], 0
        batch.append(utterance)
        size += max(1, len(utterance.episodes))
    yield batch


def _as_now_said(
    stored: OwnerRecords, utterance: Utterance, setting: Setting, *, is_alone: bool
) -> Utterance:
    """Give new ids to words that are stored already, but are being said anew rather than resent.

    That is a message edited back to an earlier wording, or a lone statement without an id, a thread or a
    time that comes too long after the last one to be a retry.
    """
    is_bare = is_alone and not (utterance.message_id or setting.thread_id or setting.at)
    while utterance.episodes and (first := utterance.episodes[0]).origin == "user":
        if not (is_bare or stored.is_hot(first.id)) or not (old := stored.get([first.id]).get(first.id)):
            break
        was_edited = old.thread_id == setting.thread_id and any(e.reason == _EDITED for e in old.trace)
        if not (was_edited or (is_bare and first.said_at - old.said_at > _RETRY)):
            break
        utterance = utterance.said_again()
    return utterance


def _store(
    engine: Engine, heard: Sequence[Utterance], setting: Setting, work: _Work, defer: Deferral
) -> list[Record]:
    with engine.repository.read(setting.owner, refresh=False) as stored:  # the transaction checks again
        is_alone = sum(each.episodes[0].origin == "user" for each in heard if each.episodes) == 1
        heard = [_as_now_said(stored, each, setting, is_alone=is_alone) for each in heard]
        known = stored.known([episode.id for utterance in heard for episode in utterance.episodes])
        revision, has_rules = stored.revision, bool(stored.ids("rule"))
    new = [each for each in heard if any(episode.id not in known for episode in each.episodes)]
    runs = {each.episodes[0].id: each.action for each in heard if each.action}
    work.actions = dict(list((work.actions | runs).items())[-_ACTIONS_KEPT - len(runs) :])
    silenced = [each for each in heard if not each.episodes and each.message_id]
    if not new and not silenced:
        return []
    # Embedding is the slow part, so it is done before the owner's lock is taken.
    proposals = learn.propose(engine, new)
    if defer == "facts":
        proposals = [each for each in proposals if each.kind == "procedural" or each.vital]
    has_rules |= any(candidate.kind == "procedural" for candidate in proposals)
    later = _embedded_later(new, has_rules=has_rules) if engine.vectors.may_defer else set()
    texts = [e.text for each in new for e in each.episodes if e.id not in known and e.id not in later]
    vectors = engine.embedder.by_text([*texts, *(candidate.text for candidate in proposals)])
    with engine.repository.write(setting.owner) as transaction:
        if transaction.revision != revision:
            known = transaction.known([episode.id for each in new for episode in each.episodes])
        added: dict[str, Record] = {}
        for utterance in [*new, *silenced]:
            _retire_earlier_wording(transaction, utterance, setting)
            for episode in utterance.episodes:
                if episode.id not in known and episode.id not in added:
                    pending = defer != "nothing" and episode.origin == "user"
                    placed = replace(episode, position=transaction.last_position + 1, pending=pending)
                    vector = engine.vectors.placeholder if episode.id in later else vectors.get(episode.text)
                    added[episode.id] = transaction.add(placed, vector, cut_from=utterance.text)
        facts = learn.store(engine, transaction, proposals, added, vectors, actor="rules")
        facts += learn.store_habits(engine, transaction, list(added.values()))
        facts += _store_lessons(engine, transaction, work, added)
    engine.vectors.add(episode for episode in added.values() if episode.id in later)
    for episode in added.values():
        for secret in placeholder_types(episode.text):
            engine.usage.tally(f"redacted:{secret}")
    return [*added.values(), *facts]


def _embedded_later(heard: Sequence[Utterance], *, has_rules: bool) -> set[str]:
    """Return the ids of the episodes whose vectors can wait.

    A user's message in one piece was just a query, so its vector is at hand. The first piece of a longer
    one is needed only to tell whether it withdraws a rule.
    """
    later: set[str] = set()
    for episodes in (each.episodes for each in heard if each.episodes):
        is_first_needed = episodes[0].origin == "user" and (has_rules or len(episodes) == 1)
        later.update(episode.id for episode in (episodes[1:] if is_first_needed else episodes))
    return later


def _retire_earlier_wording(transaction: Transaction, utterance: Utterance, setting: Setting) -> None:
    """Supersede what an edited message said before, and the facts that rested on that alone."""
    if not utterance.message_id or setting.thread_id is None:
        return
    event = Event(setting.now, "superseded", "user", _EDITED)
    citing = _citing(transaction, setting.thread_id, utterance.message_id)
    found = [record for record in citing if message_key(record) != utterance.key]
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
    """Return a message's episodes, archived ones too, and the records that cite it first."""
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
