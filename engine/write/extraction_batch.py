"""What an extractor is shown, and whether to believe what it says."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

from langgraph_souvenir.core.extraction.episodes import Utterance, message_key
from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.extraction.rules.candidates import Candidate, likeliest_source
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.verification.paraphrases import Embed
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.languages import language_of
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, check_choice, check_share, check_text
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.exchanges import split_exchange, with_question
from langgraph_souvenir.core.text.terms import fold_in_place, terms
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.stores.queries import OwnerRecords

# From new episodes, the turns before them, and stored facts that they may change.
Extractor = Callable[[Sequence[Record], Sequence[Record], Sequence[Record]], list[Candidate]]
OwnExtractor = Callable[[Sequence[Record]], Iterable[str | Mapping[str, Any]]]
_KNOWN_PER_EPISODE = 3


@dataclass(frozen=True, slots=True)
class Batch:
    """Messages of one user, in one scope, that wait for extraction."""

    messages: list[Utterance]
    episodes: list[Record]  # those still pending
    context: list[Record]  # the assistant's turn before each
    known: list[Record]  # the facts nearest to each, among those from other messages
    speakers: list[str]

    @classmethod
    def of(cls, stored: OwnerRecords, waiting: Sequence[Record]) -> Self:
        """Gather what the extractor needs. `waiting` are the episodes in order, as they were queued."""
        first, ids = waiting[0], [episode.id for episode in waiting]
        episodes = [episode for episode in stored.get(ids).values() if episode.pending]
        hot = [episode.id for episode in episodes if stored.is_hot(episode.id)]
        before = stored.get(filter(None, (stored.neighbour(i, "previous") for i in hot))).values()
        known: dict[str, Record] = {}
        for vector in stored.hot_vectors(hot):
            nearest = stored.nearest_facts(vector, 4 * _KNOWN_PER_EPISODE, peers_of=first, current=True)
            older = [fact for fact in nearest if not (fact.sources and set(fact.sources) <= set(ids))]
            known |= {fact.id: fact for fact in older[:_KNOWN_PER_EPISODE]}
        return cls(
            [message_of(list(pieces)) for _, pieces in groupby(waiting, key=message_key)],
            episodes,
            [t for t in before if (t.origin, t.user_id, t.scope) == ("agent", first.user_id, first.scope)],
            list(known.values()),
            stored.speakers,
        )

    def rejection_reason(self, candidate: Candidate, embed: Embed) -> str | None:
        """Return why the candidate cannot be trusted, or None. Pasted or quoted words support nothing."""
        cited = [(e, m) for m in self.messages for e in m.episodes if e.id in candidate.sources]
        threads = {episode.thread_id for episode, _ in cited}
        # Other turns, and known facts, may say who "she" is.
        others = [e for e in (*self.context, *self.episodes) if e.thread_id in threads] + self.known
        background = [replace(other, origin="agent") for other in others]

        def reason(evidence: list[Record]) -> str | None:
            return check_grounding(
                candidate.text, evidence + background, participants=self.speakers, embed=embed
            )

        if found := reason([episode for episode, _ in cited]):
            return found
        is_rule = candidate.kind == "procedural"
        if is_rule and all(language_of(m.text)["only_once"].search(fold_in_place(m.text)) for _, m in cited):
            return "it was asked for one task only"
        # The question is the assistant's, so a "yes" to it gives no rule.
        own = [
            replace(e, text=with_question("" if is_rule else m.question, " ".join(own_sentences(m.text))))
            for e, m in cited
        ]
        return reason(own) and "it rests on words that are not the user's own"

    def without_repeat(self, candidate: Candidate, stored: Sequence[Candidate], embed: Embed) -> Candidate:
        """Return the candidate, or the `stored` fact of the same message that it merely restates.

        That fact takes over what the candidate replaces.
        """
        cited = [episode for episode in self.episodes if episode.id in candidate.sources]
        said = set(terms(candidate.text)).intersection(term for e in cited for term in terms(e.text))
        for fact in stored:
            adds_a_rule = candidate.kind == "procedural" != fact.kind
            if adds_a_rule or set(fact.sources).isdisjoint(candidate.sources):
                continue
            evidence = [replace(cited[0], text=fact.text)]
            if said <= set(terms(fact.text)) and not check_grounding(candidate.text, evidence, embed=embed):
                return replace(fact, replaces=candidate.replaces)
            if candidate.kind == fact.kind == "procedural":  # a model tends to drop "this week"
                candidate = replace(candidate, expires_at=candidate.expires_at or fact.expires_at)
        return candidate


def message_of(pieces: list[Record]) -> Utterance:
    """Put a message together again from its episodes."""
    question, text = split_exchange("\n".join(piece.text for piece in pieces))
    return Utterance(text, pieces, question=question)


def adapted(extractor: OwnExtractor) -> Extractor:
    """Turn an application's function, which returns texts or mappings, into an extractor."""
    if not callable(extractor):
        raise TypeError("extractor must be a function from a list of episodes to a list of facts.")

    def extract(episodes: Sequence[Record], *_: Sequence[Record]) -> list[Candidate]:
        return [_candidate(item, episodes) for item in extractor(episodes)]

    return extract


def _candidate(item: str | Mapping[str, Any], episodes: Sequence[Record]) -> Candidate:
    given: Mapping[str, Any] = {"text": item} if isinstance(item, str) else item
    text = check_text("text", given["text"], MAX_FACT_CHARACTERS)
    cited = [episode for episode in episodes if episode.id in given.get("sources", ())]
    cited = cited or [likeliest_source(text, episodes)]
    described = describe(text, said_at=cited[-1].said_at)
    kind = given.get("kind", "semantic")
    check_choice("kind", kind, ("semantic", "procedural"))
    return replace(
        learn.of_kind(described, kind),
        importance=check_share("importance", given.get("importance", described.importance)),
        sources=tuple(episode.id for episode in cited),
    )
