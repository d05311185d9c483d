"""From a user's messages to stored facts: what the rules find, in the light of the thread."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

from langgraph_souvenir.core.extraction.episodes import Utterance, message_key
from langgraph_souvenir.core.extraction.habits import choices, infer_preferences
from langgraph_souvenir.core.extraction.prototypes import ExampleVectors, Prototypes
from langgraph_souvenir.core.extraction.rules import facts as rules
from langgraph_souvenir.core.extraction.rules.candidates import Candidate, likeliest_source
from langgraph_souvenir.core.extraction.rules.labels import labelled
from langgraph_souvenir.core.extraction.rules.own_words import is_make_believe
from langgraph_souvenir.core.extraction.rules.withdrawals import find_withdrawals
from langgraph_souvenir.core.languages import language_of
from langgraph_souvenir.core.records import Event, Kind, Link, Record
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.terms import spellings, terms
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write.outdate import supersede, with_link
from langgraph_souvenir.engine.write.reconcile import fact_from, reconcile, same_voice
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector
from langgraph_souvenir.stores.transaction import Transaction

_EARLIER_REQUESTS = 40
_EARLIER_EPISODES = 60  # how far back in a thread a role-play is looked for
_NEAREST_RULES = 8
_RULE_IMPORTANCE = 0.9
_example_vectors: WeakKeyDictionary[Embedder, ExampleVectors] = WeakKeyDictionary()


def propose(engine: Engine, utterances: Sequence[Utterance]) -> list[Candidate]:
    """Return the facts in the users' messages, each citing its episode. This embeds, so hold no lock."""
    found = [(by_rules(each), _health_guesses(each)) for each in utterances]
    facts, guesses = ([fact for each in found for fact in each[side]] for side in (0, 1))
    is_informative = engine.repository.embedder_profile.informative
    return _prototypes(engine).confirm(facts, guesses) if is_informative else facts


def by_rules(utterance: Utterance) -> list[Candidate]:
    """Return the facts that words alone find in a user's message, each citing the piece that states it.

    The rules read the message whole, since its start may say that the rest is pasted.
    """
    if not utterance.episodes or (first := utterance.episodes[0]).origin != "user":
        return []
    found = rules.extract_facts(
        utterance.text, said_at=first.said_at, speaker=first.speaker, opens_thread=True
    )
    if utterance.question and all(fact.claim is None and fact.kind != "procedural" for fact in found):
        found = rules.read_answer(utterance.text, utterance.question) or found
    return _citing(found, utterance)


def store(
    engine: Engine,
    transaction: Transaction,
    candidates: Sequence[Candidate],
    episodes: Mapping[str, Record],
    vectors: Mapping[str, Vector],
    *,
    actor: str,
) -> list[Record]:
    """Store the candidates that cite these new episodes, with their corrections and withdrawals."""
    by_source: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        if episodes.keys() >= set(candidate.sources):
            by_source.setdefault(candidate.sources[-1], []).append(candidate)
    stored: list[Record] = []
    for episode in (each for each in episodes.values() if each.origin == "user"):
        earlier = _earlier_messages(transaction, episode)
        is_real = not is_make_believe(split_exchange(each.text)[1] for each in [*earlier, episode])
        found = _in_thread(by_source.get(episode.id, []), episode, earlier, is_real)
        own = []
        for candidate in found:
            event = Event(engine.now(), "extracted", actor, candidate.rule.replace("_", " "))
            fact = fact_from(candidate, [episodes[i] for i in candidate.sources], "user", event)
            own.append(keep(engine, transaction, fact, vectors, candidate.replaces))
        if is_real and episode.id == f"{message_key(episode)}0" and episode.text in vectors:
            own += _end_rules(engine, transaction, episode, own, vectors)
        stored += [
            _as_release(transaction, fact) for fact in transaction.get(each.id for each in own).values()
        ]
    return stored


def keep(
    engine: Engine,
    transaction: Transaction,
    fact: Record,
    vectors: Mapping[str, Vector] | None = None,
    replaces: Sequence[str] = (),
) -> Record:
    """Redact, embed and reconcile one fact."""
    text = engine.redactor.redact(fact.text)
    vector = vectors[text] if vectors and text in vectors else engine.embedder.documents([text])[0]
    if engine.approve_rules and fact.category == "rule":
        fact = replace(fact, status="quarantined")
    return reconcile(transaction, replace(fact, text=text), vector, replaces)


def store_habits(engine: Engine, transaction: Transaction, episodes: Sequence[Record]) -> list[Record]:
    """Store as a preference each choice that these requests make, and that earlier threads made too."""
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
    """Give a candidate the kind that its author asked for, whatever it reads like."""
    if kind == candidate.kind:
        return candidate
    if kind == "procedural":
        return replace(candidate, kind=kind, category="rule", importance=_RULE_IMPORTANCE)
    return replace(candidate, kind=kind, category="preference" if candidate.category == "rule" else "fact")


def _requests_with(transaction: Transaction, made: frozenset[str]) -> list[Record]:
    """Return the user's episodes that share the most words with these choices, archived ones included."""
    wanted = [form for forms in spellings(" ".join(sorted(made))) for form in forms]
    shared = transaction.user_episodes_like(wanted)
    return list(transaction.get(record_id for record_id, _ in shared.most_common(_EARLIER_REQUESTS)).values())


def _prototypes(engine: Engine) -> Prototypes:
    examples = _example_vectors.setdefault(engine.embedder, {})
    return Prototypes(engine.embedder.documents, engine.repository.embedder_profile.similarity, examples)


def _citing(found: list[Candidate], utterance: Utterance) -> list[Candidate]:
    return [replace(each, sources=(likeliest_source(each.text, utterance.episodes).id,)) for each in found]


def _health_guesses(utterance: Utterance) -> list[Candidate]:
    if not utterance.episodes or utterance.episodes[0].origin != "user" or utterance.question:
        return []
    first = utterance.episodes[0]
    return _citing(
        rules.guess_health(utterance.text, said_at=first.said_at, speaker=first.speaker), utterance
    )


def _earlier_messages(transaction: Transaction, episode: Record) -> list[Record]:
    """Return the user's latest messages before this one in its thread, oldest first."""

    def walk(at: str | None) -> Iterator[str]:
        while at and (at := transaction.neighbour(at, "previous")):
            yield at

    ids = list(islice(walk(episode.id), _EARLIER_EPISODES)) if episode.thread_id is not None else []
    own = (each for each in transaction.get(ids[::-1]).values() if each.origin == "user")
    return [
        each for each in own if each.speaker == episode.speaker and message_key(each) != message_key(episode)
    ]


def _in_thread(
    found: list[Candidate], episode: Record, earlier: list[Record], is_real: bool
) -> list[Candidate]:
    """Return a message's facts as they stand after the user's earlier messages."""
    if not earlier:
        return found
    if not is_real:  # a health fact is too costly to lose, but without a claim it can retire nothing
        return [replace(each, claim=None) for each in found if each.vital and each.category == "health"]
    found = [each for each in found if each.rule != "opening_wish"]
    words, previous = (split_exchange(each.text)[1] for each in (episode, earlier[-1]))
    corrected = rules.read_correction(words, previous, said_at=episode.said_at, speaker=episode.speaker)
    return found or [replace(each, sources=(episode.id,)) for each in corrected]


def _as_release(transaction: Transaction, fact: Record) -> Record:
    """Keep "you can use emojis again" as a plain fact once it has ended its rule: it asks for nothing."""
    has_ended_rule = any(link.type == "supersedes" for link in fact.links)
    if fact.category == "rule" and fact.trace[0].reason == "release" and has_ended_rule:
        fact = replace(fact, kind="semantic", category="preference", claim=None)
        transaction.update(fact)
    return fact


def _end_rules(
    engine: Engine,
    transaction: Transaction,
    episode: Record,
    facts: list[Record],
    vectors: Mapping[str, Vector],
) -> list[Record]:
    """End the rules that this message withdraws. Return the records that were added to say so."""
    vector, words = vectors[episode.text], split_exchange(episode.text)[1]
    near = transaction.nearest_facts(
        vector, _NEAREST_RULES, peers_of=episode, current=True, form="rule", words=terms(words)[:40]
    )
    standing = [
        rule
        for rule in near
        if rule.status == "active" and rule.last_said_at <= episode.said_at and episode.id not in rule.sources
        if same_voice(rule, episode) and not rule.is_expired(episode.said_at)
    ]
    if not standing:
        return []
    prototypes = _prototypes(engine)
    cosines = prototypes.scale(transaction.hot_vectors([rule.id for rule in standing]) @ vector)
    added = []
    for each in find_withdrawals(words, standing, cosines.tolist(), prototypes.noise(language_of(words))):
        if not each.is_sure:
            rule = transaction.get([each.rule.id])[each.rule.id]
            doubts = [link for link in rule.links if link.type == "contradicts"]
            links = tuple(link for link in rule.links if link not in doubts[:-1])  # the latest two are enough
            transaction.update(with_link(replace(rule, links=links), Link("contradicts", episode.id)))
            continue
        successor = next((fact for fact in facts if fact.kind == "procedural"), None)
        if successor is None:
            told = labelled(each.words, "rule" if each.replaces else "preference", None, "withdrawal")
            event = Event(engine.now(), "extracted", "rules", "withdrawal")
            for candidate in rules.finished([told], episode.speaker):
                successor = keep(engine, transaction, fact_from(candidate, [episode], "user", event), vectors)
                added.append(successor)
        if successor is not None and successor.id != each.rule.id:
            event = Event(engine.now(), "superseded", "rules", f"by {successor.id}")
            old, new = transaction.get([each.rule.id, successor.id]).values()
            transaction.update(supersede(transaction, old, new, episode.said_at, event))
    return added
