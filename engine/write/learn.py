"""From episodes to stored facts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from langgraph_souvenir.core.extraction.candidates import Candidate, likeliest_source
from langgraph_souvenir.core.extraction.episodes import Utterance
from langgraph_souvenir.core.extraction.habits import choices, infer_preferences
from langgraph_souvenir.core.extraction.rules import extract_facts
from langgraph_souvenir.core.records import Event, Kind, Record
from langgraph_souvenir.core.text.terms import spellings
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write.reconcile import fact_from, reconcile
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.transaction import Transaction

_EARLIER_REQUESTS = 40
_RULE_IMPORTANCE = 0.9


def by_rules(utterance: Utterance) -> list[Candidate]:
    """The facts in a user's message, each citing the piece that states it.

    The rules read the message whole, since its start may say that the rest is pasted.
    """
    episodes = utterance.episodes
    if not episodes or episodes[0].origin != "user":
        return []
    found = extract_facts(utterance.text, said_at=episodes[0].said_at, speaker=episodes[0].speaker)
    return [
        replace(candidate, sources=(likeliest_source(candidate.text, episodes).id,)) for candidate in found
    ]


def store(
    engine: Engine,
    transaction: Transaction,
    candidates: Sequence[Candidate],
    episodes: Mapping[str, Record],
    vectors: Mapping[str, Vector],
    *,
    actor: str,
) -> list[Record]:
    """Stores the candidates whose evidence is all among these episodes."""
    event = Event(engine.now(), "extracted", actor)
    return [
        keep(
            engine,
            transaction,
            fact_from(each, [episodes[i] for i in each.sources], "user", event),
            vectors,
            each.replaces,
        )
        for each in candidates
        if episodes.keys() >= set(each.sources)
    ]


def keep(
    engine: Engine,
    transaction: Transaction,
    fact: Record,
    vectors: Mapping[str, Vector] | None = None,
    replaces: Sequence[str] = (),
) -> Record:
    """Redacts, embeds and reconciles one fact."""
    text = engine.redactor.redact(fact.text)
    vector = vectors[text] if vectors and text in vectors else engine.embedder.documents([text])[0]
    return reconcile(transaction, replace(fact, text=text), vector, replaces)


def store_habits(engine: Engine, transaction: Transaction, episodes: Sequence[Record]) -> list[Record]:
    """A choice that these requests make, and that earlier threads made too, becomes a preference."""
    stored = []
    for episode in episodes:
        if episode.origin != "user" or not (made := choices(episode.text)):
            continue
        earlier = {
            each.id: each for each in _requests_with(transaction, made) if each.user_id == episode.user_id
        }
        earlier.pop(episode.id, None)
        for candidate in infer_preferences(episode, list(earlier.values())):
            evidence = [earlier.get(source, episode) for source in candidate.sources]
            event = Event(engine.now(), "inferred", "rules", "the same choice in several threads")
            stored.append(keep(engine, transaction, fact_from(candidate, evidence, "inferred", event)))
    return stored


def of_kind(candidate: Candidate, kind: Kind) -> Candidate:
    """The candidate as the kind that its author asked for, whatever it reads like."""
    if kind == candidate.kind:
        return candidate
    if kind == "procedural":
        return replace(candidate, kind=kind, category="rule", importance=_RULE_IMPORTANCE)
    return replace(candidate, kind=kind, category="preference" if candidate.category == "rule" else "fact")


def _requests_with(transaction: Transaction, made: frozenset[str]) -> list[Record]:
    """The user's episodes that share the most words with these choices, archived ones included."""
    wanted = [form for forms in spellings(" ".join(sorted(made))) for form in forms]
    shared = transaction.user_episodes_like(wanted)
    return list(transaction.get(record_id for record_id, _ in shared.most_common(_EARLIER_REQUESTS)).values())
