"""Tells which earlier turns of a thread still need storing.

Without a checkpointer a client sends its whole history each time, and its messages get new ids.
"""

from collections.abc import Sequence
from datetime import timedelta

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.extraction.episodes import PIECE_CHARACTERS, Calls, Setting, utterances
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Owner, Record, digest
from langgraph_souvenir.core.redaction.conversation import redact_messages
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.sentences import pieces
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.core.turns import unanswered_from
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.nodes.failures import turn_goes_on
from langgraph_souvenir.nodes.identity import RunIdentity

Turn = Sequence[BaseMessage]
_TERMS_LOOKED_UP = 12
_LOOKALIKES = 20
_PRIVATE = "private_turn"  # the metadata store's topic
_PRIVATE_FOR = timedelta(days=365)
_VISITORS = Owner("user", "")


def missed(
    engine: Engine, identity: RunIdentity, handled: Sequence[BaseMessage], turns: list[Turn]
) -> list[Turn]:
    """Return the earlier turns to store. `handled` are the messages that this process knows by id."""
    if not turns:
        return []
    with engine.repository.read_once():
        with engine.repository.read(Owner.of(identity.user_id)) as stored:
            has_erased = bool(stored.erased)
        if has_erased:
            turns = _surely_never_erased(engine, identity, handled, turns)
        return [turn for turn in turns if not _is_retold(engine, identity, turn)]


def note_private(engine: Engine, identity: RunIdentity, messages: Sequence[BaseMessage]) -> None:
    """Note a short hash of the user's latest messages, by which they are known if a client resends them."""
    owner, repository = _owner(identity), engine.repository
    for message in messages[unanswered_from(messages) :]:
        if role_of(message) != "user":
            continue
        key = _hash_of(engine, message)
        if not repository.scratch.get(owner or _VISITORS, (_PRIVATE, key)):
            repository.scratch.put(owner or _VISITORS, (_PRIVATE, key), True, 200)
            with turn_goes_on("Noting a private turn"):
                repository.metadata.put(_PRIVATE, key, key, owner, ttl=_PRIVATE_FOR)


def said_in_private(engine: Engine, identity: RunIdentity, turns: Sequence[Turn]) -> list[bool]:
    """Tell for each turn whether this user, or a visitor, began a private turn with its words."""
    keys, repository = [_hash_of(engine, turn[0]) for turn in turns], engine.repository
    noted: set[str] = set()
    for owner in (_owner(identity), None) if keys else ():
        noted.update(repository.metadata.get_many(_PRIVATE, set(keys), owner))
        noted.update(key for key in keys if repository.scratch.get(owner or _VISITORS, (_PRIVATE, key)))
    return [key in noted for key in keys]


def _owner(identity: RunIdentity) -> Owner | None:
    return Owner.of(identity.user_id) if identity.user_id else None


def _hash_of(engine: Engine, message: BaseMessage) -> str:
    """Return 32 bits: enough to tell a user's messages apart, and too few to recover a long one from."""
    return digest(engine.redactor.redact(text_of(message)).strip())[:8]


def _surely_never_erased(
    engine: Engine, identity: RunIdentity, handled: Sequence[BaseMessage], turns: list[Turn]
) -> list[Turn]:
    """Drop resent turns that may have been erased, judging by position.

    Erased words are kept nowhere, so under a new id they look new. A turn is safe after a message
    whose id has lasted, or among the user's messages that still wait for a reply.
    """
    ids = [_episode_ids(engine, identity, turn) for turn in turns]
    with engine.repository.read(Owner.of(identity.user_id)) as stored:
        known = stored.known([episode_id for each in ids for episode_id in each])
        erased = known & stored.erased
    answered = max(
        (n for n, turn in enumerate(turns) if any(role_of(m) == "agent" for m in turn)), default=-1
    )
    said = {text_of(message) for message in handled}
    kept, ids_last = [], bool(handled)
    for n, (turn, own) in enumerate(zip(turns, ids, strict=True)):
        is_known, words = not known.isdisjoint(own), text_of(turn[0])
        ids_last |= is_known
        if erased.isdisjoint(own) and (is_known or (words not in said and (ids_last or n > answered))):
            kept.append(turn)
        said.add(words)
    return kept


def _episode_ids(engine: Engine, identity: RunIdentity, turn: Turn) -> list[str]:
    setting = Setting(
        user_id=identity.user_id, space=None, thread_id=identity.thread_id, at=None, now=engine.now()
    )
    clean = redact_messages(engine.redactor, [message for message in turn if role_of(message)])
    return [episode.id for each in utterances(clean, setting, Calls()) for episode in each.episodes]


def _is_retold(engine: Engine, identity: RunIdentity, turn: Turn) -> bool:
    spoken = [m for m in turn if role_of(m) in ("user", "agent") and not is_small_talk(text_of(m))]
    for message in spoken:
        duplicates = _stored_as(engine, identity, message)
        if not duplicates or any(message.id in duplicate.message_ids for duplicate in duplicates):
            return False
    return bool(spoken)


def _stored_as(engine: Engine, identity: RunIdentity, message: BaseMessage) -> list[Record]:
    """Return the user's episodes, archived ones too, that begin with the same words as this message."""
    text = engine.redactor.redact(text_of(message)).strip()
    opening = next(iter(pieces(text, PIECE_CHARACTERS)), "")
    words = terms(opening)[:_TERMS_LOOKED_UP]
    with engine.repository.read(Owner.of(identity.user_id)) as stored:
        for ids in stored.containing([[word] for word in words], "episode", most=_LOOKALIKES):
            found = stored.get(ids).values()
            if duplicates := [
                r for r in found if split_exchange(r.text)[1] == opening and r.origin == role_of(message)
            ]:
                return duplicates
    return []
