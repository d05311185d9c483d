"""Groups records into chains, each of which becomes one summary. A chain has one user and one scope.

Each chain depends only on the records that are left when its turn comes. So a run that starts again
after a crash cuts the same chains.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Record, in_order

Vectors = Mapping[str, NDArray[np.float32]]
Chain = list[Record]

_FEWEST, _USUAL, _MOST = 4, 8, 12  # episodes in a chain
_PAUSE = timedelta(hours=12)
_GROUP = 8  # summaries under a higher one
_NEARBY = 20  # how many records ahead a topic is looked for
_LATEST = 4  # summaries of a level that always stay as they are
_CROWD = 64  # beyond this many at one level, the oldest go up whatever their age
_SLOWER = 4  # each level waits this many times longer than the one below


def episode_chains(episodes: Sequence[Record], vectors: Vectors) -> Iterator[Chain]:
    """Group episodes: cut a long thread where its topic turns, and join short threads by topic."""
    for own in _grouped(episodes, _whose):
        short = []
        for thread in _grouped(own, lambda record: record.thread_id):
            for stretch in _stretches(thread):
                if len(stretch) < _FEWEST:
                    short.append(stretch)
                else:
                    yield from _cut(stretch, vectors)
        while sum(map(len, short[:_FEWEST])) >= _FEWEST:
            short.sort(key=lambda stretch: (stretch[0].said_at, stretch[0].position))
            yield _take_topic(short, vectors, _USUAL)


def summary_chains(
    summaries: Sequence[Record], vectors: Vectors, now: datetime, older_than: timedelta
) -> Iterator[Chain]:
    """Group one level's old summaries, each group around the topic of the oldest that is left."""
    for own in _grouped(summaries, _whose):
        wait = older_than.total_seconds() * _SLOWER ** own[0].level
        young = [record.id for record in own if (now - record.last_said_at).total_seconds() < wait]
        kept = {*young[-_CROWD:], *(record.id for record in own[-_LATEST:])}
        due = [[record] for record in own if record.id not in kept]
        while len(due) >= _GROUP:
            yield _take_topic(due, vectors, _GROUP)


def _whose(record: Record) -> Hashable:
    return record.user_id, record.scope


def _grouped(records: Sequence[Record], key: Callable[[Record], Hashable]) -> list[Chain]:
    groups: dict[Hashable, Chain] = defaultdict(list)
    for record in in_order(records):
        groups[key(record)].append(record)
    return list(groups.values())


def _stretches(thread: Chain) -> list[Chain]:
    stretches: list[Chain] = []
    for episode in thread:
        if not stretches or episode.said_at - stretches[-1][-1].said_at > _PAUSE:
            stretches.append([])
        stretches[-1].append(episode)
    return stretches


def _cut(stretch: Chain, vectors: Vectors) -> Iterator[Chain]:
    start = 0
    while len(stretch) - start > _MOST:
        ends = range(start + _USUAL - 1, min(start + _MOST, len(stretch) - _FEWEST) + 1)
        end = min(ends, key=lambda end: _cohesion(stretch[end - 2 : end], stretch[end : end + 2], vectors))
        yield stretch[start:end]
        start = end
    yield stretch[start:]


def _cohesion(before: Chain, after: Chain, vectors: Vectors) -> float:
    """Score how much it would hurt to cut here. An answer belongs with its question."""
    answers = after[0].origin != "user" or "?" in before[-1].text
    return _nearness(before, after, vectors) + 0.5 * answers


def _take_topic(waiting: list[Chain], vectors: Vectors, size: int) -> Chain:
    """Take out the oldest chain, joined with those of its time that are nearest to it."""
    chain = waiting.pop(0)
    nearby = sorted(waiting[:_NEARBY], key=lambda other: -_nearness(chain, other, vectors))
    for other in nearby:
        if len(chain) < size:
            waiting.remove(other)
            chain = chain + other
    return in_order(chain)


def _nearness(one: Chain, other: Chain, vectors: Vectors) -> float:
    a, b = (np.sum([vectors[record.id] for record in chain], axis=0) for chain in (one, other))
    # Rounded, since a vector's last bits can change when the store writes it again.
    return round(float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9)), 4)
