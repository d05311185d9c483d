"""A summary without a model: the sentences of its sources that say the most."""

import math
from collections import Counter
from collections.abc import Sequence

from langgraph_souvenir.core.compaction.lines import QUOTING, Line, lines_of, role_in
from langgraph_souvenir.core.compaction.salience import telling_terms, term_weights, worth
from langgraph_souvenir.core.records import Record

NOTHING = "[…]"  # the summary of a chain that is all outdated, and kept only to answer for the past
_SHARE, _LEAST_ROOM = 0.45, 280
_MOST_ROOM = (600, 1_000, 1_200)  # by level
_BREVITY = 0.4  # how much a line's length counts against it
_SUBJECT, _SAID = 0.5, 0.5  # a term counts for more if several sources have it, and for less once it is in
_A_THOUGHT = 5  # terms; a line with fewer seldom makes sense alone
_WORTH_A_LINE = 0.2  # of the best line's value; room is left empty rather than filled with less
_PRIORS = {"user": 1.0, "agent": 0.6, "tool": 0.6, "inferred": 1.0}


def extract_summary(sources: Sequence[Record]) -> str:
    """Whole sentences in their order, each chosen for what it adds."""
    said = [(number, line) for number, source in enumerate(sources) for line in lines_of(source)]
    texts = [str(line) for _, line in said]
    weights = [term_weights(line.words) for _, line in said]
    values: list[float] = [_value(line, sources[n]) / (len(str(line)) + 30) ** _BREVITY for n, line in said]
    # What several sources speak of is the subject. A name that is only called out is not.
    spread = Counter(term for _, term in {(n, t) for (n, _), w in zip(said, weights, strict=True) for t in w})
    fresh = {term: 1 + _SUBJECT * math.log(count) for term, count in spread.items()}
    fresh |= {term: 0.0 for voice in {line.voice for _, line in said} for term in term_weights(voice)}

    def gain(n: int) -> float:
        return values[n] * sum(weight * fresh[term] for term, weight in weights[n].items())

    room, left, least = room_for(sources), list(range(len(said))), 0.0
    chosen: list[int] = []
    # Answers mean little without the request that they answer.
    opening = _request(sources)
    request = [n for n in left if said[n][0] == opening]
    while left and (gain(best := max(left if chosen else request or left, key=gain)) > least or not chosen):
        least = least or _WORTH_A_LINE * gain(best)
        chosen.append(best)
        fresh |= {term: _SAID * fresh[term] for term in weights[best]}
        room -= len(texts[best]) + 1
        left = [n for n in left if len(texts[n]) <= room and said[n][1].words != said[best][1].words]
    return "\n".join(texts[n] for n in sorted(chosen)) or NOTHING


def room_for(sources: Sequence[Record]) -> int:
    """How many characters a summary of these may have."""
    level = max((source.level for source in sources), default=0)
    most = _MOST_ROOM[min(level, len(_MOST_ROOM) - 1)]
    return int(min(most, max(_LEAST_ROOM, _SHARE * sum(len(source.text) for source in sources))))


def _request(sources: Sequence[Record]) -> int | None:
    """Where the user first speaks, in a chain of episodes that is not theirs alone."""
    origins = [source.origin for source in sources if not source.level]
    return origins.index("user") if "user" in origins and len(set(origins)) > 1 else None


def _value(line: Line, source: Record) -> float:
    prior = _PRIORS[role_in(line.voice)] * (0.5 if QUOTING in line.notes else 1.0)
    prior *= min(1.0, (1 + len(telling_terms(line.words))) / _A_THOUGHT)
    return prior * worth(line.words) * (0.5 + source.importance)
