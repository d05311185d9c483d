"""Keeps a thread's sections in a state key of their own, and finds those for each model call."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from typing_extensions import TypedDict  # On Python 3.11 pydantic, and so Studio, refuses typing's.

from langgraph_souvenir.core.messages import as_messages
from langgraph_souvenir.core.turns import latest_user_message
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.nodes import provenance
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.recaller import Recaller


class InjectedSections(TypedDict):
    """The middleware's state. It is plain data, since it goes into checkpoints."""

    turn: str  # the place before the message that recall last ran for
    sections: list[dict[str, Any]]


def sections_for(
    engine: Engine,
    recaller: Recaller,
    identity: RunIdentity,
    window: Sequence[BaseMessage],
    injected: InjectedSections | None,
) -> tuple[list[BaseMessage], InjectedSections]:
    """Return the sections for this window, and the value to keep in the state.

    Recall runs when a turn begins, and again only if a summary or a trim has taken a section away.
    """
    last_turn, saved = (injected["turn"], injected["sections"]) if injected else ("", [])
    sections = provenance.purged(engine, as_messages(saved), identity.user_id)
    spoken = [message for message in window if message.type != "system"]
    sections = provenance.without_hidden_sections(sections, spoken, identity)
    if not spoken or not identity.recalls:
        return [], InjectedSections(turn=last_turn, sections=_saved(sections))
    at = latest_user_message(spoken)
    turn = provenance.place_before(spoken[at or 0])
    if at is None:  # a long turn has lost its own question, but still needs what was recalled for it
        sections = [
            _moved(each, turn) if provenance.place_of(each) == last_turn else each for each in sections
        ]
    places = {provenance.place_before(message) for message in spoken}
    kept = [section for section in sections if provenance.place_of(section) in places]
    is_due = turn != last_turn or len(kept) < len(sections)
    if is_due and (new := recaller.section(identity, spoken, provenance.shown_in([*kept, *spoken]))):
        kept += as_messages(provenance.section_message(new, turn))
    return kept, InjectedSections(turn=turn, sections=_saved(kept))


def _moved(message: BaseMessage, place: str) -> BaseMessage:
    section = provenance.section_in(message)
    return as_messages(provenance.section_message(section, place))[0] if section else message


def _saved(sections: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    return [
        {"role": "user", "content": each.content, "id": each.id, **each.additional_kwargs}
        for each in sections
    ]
