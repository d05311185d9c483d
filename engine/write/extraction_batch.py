"""What an extractor is shown, and whether to believe what it says."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from langgraph_souvenir.core.extraction.candidates import Candidate, likeliest_source
from langgraph_souvenir.core.extraction.episodes import Utterance
from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, check_choice, check_share, check_text
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.stores.queries import OwnerRecords

# From new episodes, the turns before them, and stored facts that they may change.
Extractor = Callable[[Sequence[Record], Sequence[Record], Sequence[Record]], list[Candidate]]
OwnExtractor = Callable[[Sequence[Record]], Iterable[str | Mapping[str, Any]]]
_KNOWN_PER_EPISODE = 3


@dataclass(frozen=True, slots=True)
class Batch:
    """Messages of one user that wait for extraction."""

    messages: Sequence[Utterance]
    episodes: list[Record]  # those still pending
    context: list[Record]  # the assistant's turn before each
    known: list[Record]  # the stored facts nearest to each
    speakers: list[str]

    @classmethod
    def of(cls, stored: OwnerRecords, messages: Sequence[Utterance]) -> Self:
        user_id = messages[0].episodes[0].user_id
        found = stored.get(episode.id for message in messages for episode in message.episodes)
        episodes = [episode for episode in found.values() if episode.pending]
        hot = [episode.id for episode in episodes if stored.is_hot(episode.id)]
        context = stored.get(filter(None, (stored.neighbour(i, "previous") for i in hot))).values()
        nearest = (stored.nearest_facts(v, _KNOWN_PER_EPISODE, current=True) for v in stored.hot_vectors(hot))
        known = {fact.id: fact for facts in nearest for fact in facts}.values()
        return cls(
            messages,
            episodes,
            [turn for turn in context if turn.origin == "agent" and turn.user_id == user_id],
            [fact for fact in known if fact.user_id == user_id],
            stored.speakers,
        )

    def rejection_reason(self, candidate: Candidate) -> str | None:
        """Why the candidate cannot be trusted, if it cannot. Pasted or quoted words support nothing."""
        cited = [(e, m) for m in self.messages for e in m.episodes if e.id in candidate.sources]
        threads = {episode.thread_id for episode, _ in cited}
        context = [turn for turn in self.context if turn.thread_id in threads]

        def reason(evidence: list[Record]) -> str | None:
            return check_grounding(candidate.text, evidence + context, participants=self.speakers)

        if found := reason([episode for episode, _ in cited]):
            return found
        own = [replace(episode, text=" ".join(own_sentences(message.text))) for episode, message in cited]
        return reason(own) and "it rests on quoted or pasted text"


def adapted(extractor: OwnExtractor) -> Extractor:
    """A user's function, which returns texts or mappings, as an extractor."""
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
