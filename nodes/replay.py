"""Without a checkpointer a client sends its whole history each time, and its messages get new ids."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.extraction.episodes import PIECE_CHARACTERS, Calls, Setting, utterances
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.redaction.structures import redact_message
from langgraph_souvenir.core.text.sentences import pieces
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.nodes.identity import RunIdentity

Turn = Sequence[BaseMessage]
_TERMS_LOOKED_UP = 12
_LOOKALIKES = 20


def missed(
    engine: Engine, identity: RunIdentity, handled: Sequence[BaseMessage], turns: list[Turn]
) -> list[Turn]:
    """Of the turns between the messages that were `handled` and the latest turn, those to store."""
    if not turns:
        return []
    with engine.repository.read(Owner.of(identity.user_id)) as stored:
        has_erased = bool(stored.erased)
    if has_erased:
        turns = _surely_never_erased(engine, identity, handled, turns)
    return [turn for turn in turns if not _is_retold(engine, identity, turn)]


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
    clean = [redact_message(engine.redactor, message) for message in turn if role_of(message)]
    return [episode.id for each in utterances(clean, setting, Calls()) for episode in each.episodes]


def _is_retold(engine: Engine, identity: RunIdentity, turn: Turn) -> bool:
    spoken = [m for m in turn if role_of(m) in ("user", "agent") and not is_small_talk(text_of(m))]
    for message in spoken:
        duplicates = _stored_as(engine, identity, message)
        if not duplicates or any(message.id in duplicate.message_ids for duplicate in duplicates):
            return False
    return bool(spoken)


def _stored_as(engine: Engine, identity: RunIdentity, message: BaseMessage) -> list[Record]:
    """The user's episodes, archived ones too, that begin with the same words as this message."""
    text = engine.redactor.redact(text_of(message)).strip()
    opening = next(iter(pieces(text, PIECE_CHARACTERS)), "")
    words = terms(opening)[:_TERMS_LOOKED_UP]
    with engine.repository.read(Owner.of(identity.user_id)) as stored:
        for ids in stored.containing([[word] for word in words], "episode", most=_LOOKALIKES):
            found = stored.get(ids).values()
            if duplicates := [r for r in found if r.text == opening and r.origin == role_of(message)]:
                return duplicates
    return []
