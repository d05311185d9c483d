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
    privacy = deepcopy(scratch.get(owner, key)) or PrivacyFilter(engine.private_tools)
    if thread_id is None and messages and messages[0].type == "human":  # this may be another conversation
        privacy.hides_thread, privacy.words = False, set()
    kept = [message for message in privacy.apply(messages) if message is not None]
    for message in kept:
        if isinstance(request := message.additional_kwargs.get(OPT_OUT), dict):
            _carry_out(engine, request, setting)
    scratch.put(owner, key, privacy, 1_000 + 100 * len(privacy.words))
    return [] if is_private else kept


def is_private_thread(engine: Engine, owner: Owner, thread_id: str | None) -> bool:
    """Tell whether the owner has asked that nothing more of this thread be stored."""
    with engine.repository.read(owner) as stored:
        return thread_id is not None and _flag(owner, thread_id) in stored.erased


def _carry_out(engine: Engine, request: dict[str, Any], setting: Setting) -> None:
    owner, thread_id, reach = setting.owner, setting.thread_id, request.get("reach")
    if setting.space is None:  # in a space, one speaker must not erase the others
        if reach == "thread" and thread_id is not None:
            erase.forget_thread(engine, owner, thread_id, None)
        elif reach == "previous_turn":
            erase.forget_ids(engine, owner, [each.id for each in _previous_turn(engine, request, setting)])
    if reach in ("thread", "rest_of_thread") and thread_id is not None:
        with engine.repository.write(owner) as transaction:
            transaction.erase([_flag(owner, thread_id)])


def _flag(owner: Owner, thread_id: str) -> str:
    """Return the id whose tombstone marks a private thread. Workers learn of it with no extra request."""
    return digest(owner.key, "private thread", thread_id)


def _episodes(engine: Engine, setting: Setting) -> list[Record]:
    with engine.repository.read(setting.owner) as stored:
        here = (record for record in stored.all() if record.thread_id == setting.thread_id)
        return in_order(record for record in here if record.kind == "episodic" and not record.level)


def _previous_turn(engine: Engine, request: dict[str, Any], setting: Setting) -> list[Record]:
    episodes = _episodes(engine, setting)
    if "ids" in request:
        ids, said = set(request["ids"]), set(request.get("sentences", ()))
        return [
            episode
            for episode in episodes
            if ids.intersection(episode.message_ids)
            or said.issuperset(map(digest, sentences(split_exchange(episode.text)[1])))
        ]
    # The turn came in an earlier call, so it is the last one stored.
    if setting.thread_id is None:
        since = (setting.at or setting.now) - _SAME_CONVERSATION
        episodes = [episode for episode in episodes if episode.said_at > since]
    turn: list[Record] = []
    for episode in reversed(episodes):
        if turn and turn[-1].origin == "user" and message_key(episode) != message_key(turn[-1]):
            break
        turn.append(episode)
    return turn
