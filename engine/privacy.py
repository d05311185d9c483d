"""Applies the privacy filter to what `observe` is given, and carries out the user's opt-outs."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import timedelta
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.extraction.episodes import Setting, message_key
from langgraph_souvenir.core.privacy import OPT_OUT, PrivacyFilter
from langgraph_souvenir.core.records import Owner, Record, digest, in_order
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.erasure import erase

_SAME_CONVERSATION = timedelta(hours=1)  # how far back "don't save that" reaches without a thread


def storable(engine: Engine, messages: Sequence[BaseMessage], setting: Setting) -> list[BaseMessage]:
    """Return what may be stored of these messages. First erase what an opt-out among them takes back."""
    owner, thread_id, scratch = setting.owner, setting.thread_id, engine.repository.scratch
    is_private = is_private_thread(engine, owner, thread_id)
    key = ("privacy", setting.user_id, thread_id)
    # A copy, so that a call that fails can be repeated.
    privacy = deepcopy(scratch.get(owner, key)) or PrivacyFilter()
    privacy.private_tools = engine.private_tools
    if thread_id is None and messages and messages[0].type == "human":  # this may be another conversation
        privacy.hides_thread, privacy.words = False, set()
    kept = [message for message in privacy.apply(messages) if message is not None]
    for message in kept:
        if isinstance(request := message.additional_kwargs.get(OPT_OUT), dict):
            _carry_out(engine, request, message.id, setting)
    scratch.put(owner, key, privacy, 1_000 + 100 * len(privacy.words))
    return [] if is_private else kept


def is_private_thread(engine: Engine, owner: Owner, thread_id: str | None) -> bool:
    """Tell whether the owner has asked that nothing more of this thread be stored."""
    return _is_flagged(engine, owner, "private thread", thread_id)


def _carry_out(engine: Engine, request: dict[str, Any], message_id: str | None, setting: Setting) -> None:
    owner, thread_id, reach = setting.owner, setting.thread_id, request.get("reach")
    may_erase = setting.space is None  # in a space, one speaker must not erase the others
    if reach == "previous_turn" and may_erase:
        _take_back(engine, request, message_id, setting)
    if reach == "thread" and may_erase and thread_id is not None:
        erase.forget_thread(engine, owner, thread_id, None)
    if reach in ("thread", "rest_of_thread"):
        _flag(engine, owner, "private thread", thread_id)


def _take_back(engine: Engine, request: dict[str, Any], message_id: str | None, setting: Setting) -> None:
    """Erase the turn before a request, only once: a replay would otherwise erase another turn."""
    if not _is_flagged(engine, setting.owner, "taken back", message_id or _thread_end(engine, setting)):
        erase.forget_ids(
            engine, setting.owner, [each.id for each in _previous_turn(engine, request, setting)]
        )
        _flag(engine, setting.owner, "taken back", message_id or _thread_end(engine, setting))


def _thread_end(engine: Engine, setting: Setting) -> str | None:
    """Return the id of the thread's latest episode. It gives the place of a message that has no id."""
    with engine.repository.read(setting.owner) as stored:
        return next((each.id for each in stored.last_message(setting.thread_id, setting.scope)), None)


def _flag(engine: Engine, owner: Owner, kind: str, name: str | None) -> None:
    """Set a lasting flag. It is a tombstone, since every worker learns of those with no extra request."""
    if name is not None:
        with engine.repository.write(owner) as transaction:
            transaction.erase([digest(owner.key, kind, name)])


def _is_flagged(engine: Engine, owner: Owner, kind: str, name: str | None) -> bool:
    with engine.repository.read(owner) as stored:
        return name is not None and digest(owner.key, kind, name) in stored.erased


def _previous_turn(engine: Engine, request: dict[str, Any], setting: Setting) -> list[Record]:
    """Return the episodes of the turn before a request, and the notes that an agent made in it."""
    with engine.repository.read(setting.owner) as stored:
        here = in_order(r for r in stored.all() if r.thread_id == setting.thread_id and not r.level)
    records = [record for record in here if record.kind == "episodic" or record.origin == "agent"]
    if "ids" in request:
        ids, said = set(request["ids"]), set(request.get("sentences", ()))
        return [
            record
            for record in records
            if ids.intersection(record.message_ids)
            or said.issuperset(map(digest, sentences(split_exchange(record.text)[1])))
        ]
    # The turn came in an earlier call, so it is the last one stored.
    if setting.thread_id is None:
        since = (setting.at or setting.now) - _SAME_CONVERSATION
        records = [record for record in records if record.said_at > since]
    turn: list[Record] = []
    for record in reversed([record for record in records if record.kind == "episodic"]):
        if turn and turn[-1].origin == "user" and message_key(record) != message_key(turn[-1]):
            break
        turn.append(record)
    return turn
