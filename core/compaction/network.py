"""Grows, strengthens, decays and prunes `related` links. Those that a person made are left alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.compaction.clusters import Points, centres_of, cosines, nearest
from langgraph_souvenir.core.compaction.lines import Line
from langgraph_souvenir.core.records import Link, Record
from langgraph_souvenir.core.text.terms import fold

Similarity = Callable[[NDArray[np.float32]], NDArray[np.float32]]  # cosines, on the default embedder's scale
MOST_LINKS, MOST_SUGGESTIONS = 8, 2
SIMILAR = 0.45
_SOUGHT = 5  # by a new record; the rest of its places are for later ones
_PERIOD_DAYS, _DECAY, _WEAK = 30, 0.85, 0.15
_FIRST_USE, _EACH_USE = 0.2, 0.2
_SHARED_NAME = 0.35  # what the rarest shared entity adds
_COMMON_NAME = 200  # holders; a name that so many share says nothing
_EXACT_UP_TO, _CELLS_SEARCHED, _MOST_CANDIDATES = 5_000, 6, 5_000
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Node:
    """What linking needs of a record: light enough to hold a hundred thousand."""

    id: str
    text: str
    speakers: tuple[str, ...]
    entities: tuple[str, ...]
    kin: frozenset[str]  # joined to it by a link of another type
    sitting: tuple[object, ...] | None  # an episode's thread and day; recall already reads those together
    scope: str | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        kin = frozenset(link.target for link in record.links if link.type != "related")
        in_thread = record.thread_id is not None
        sitting = (
            (record.thread_id, record.said_at.date()) if in_thread and record.kind == "episodic" else None
        )
        voices = [Line.read(line).voice for line in record.text.splitlines()] if record.level else []
        speakers = tuple(filter(None, [record.speaker, *voices]))
        return cls(record.id, record.text, speakers, record.entities, kin, sitting, record.scope)

    def may_link(self, other: Self) -> bool:
        together = self.sitting is not None and self.sitting == other.sitting
        return self is not other and not together and other.id not in self.kin and self.id not in other.kin


def period_of(now: datetime) -> int:
    return now.toordinal() // _PERIOD_DAYS


def aged(record: Record, period: int) -> Record:
    """Decay a record's links up to this period, prune the weak ones, and strengthen those that were used."""
    links = [_decayed(link, period) for link in record.links]
    record = replace(record, links=tuple(link for link in links if not link.grown or link.weight >= _WEAK))
    weights = {link.target: link.weight for link in record.links if link.grown}
    used = [
        Link("related", target, _strengthened(weights.get(target, _FIRST_USE), times), grown=period)
        for target, times in Counter(record.used_with).items()
    ]
    return replace(joined(record, used), used_with=())


def joined(record: Record, offered: Iterable[Link]) -> Record:
    """Give a record the strongest of its grown links and the offered ones, whatever their order."""
    fixed = [link for link in record.links if not link.grown]
    taken = {record.id, *(link.target for link in fixed)}
    best: dict[str, Link] = {}
    for link in sorted([*record.links, *offered], key=lambda x: (x.suggested, -x.weight, x.target)):
        if link.target not in taken:
            best.setdefault(link.target, link)
    real = [link for link in best.values() if not link.suggested][:MOST_LINKS]
    suggested = [link for link in best.values() if link.suggested][:MOST_SUGGESTIONS]
    links = (*fixed, *real, *suggested)
    return record if set(links) == set(record.links) else replace(record, links=links)


def associations(
    nodes: Sequence[Node], points: Points, new: Collection[int], similarity: Similarity
) -> Iterator[tuple[int, int, float]]:
    """Yield each new node with the few others that are closest in meaning and names, and a weight."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, node in enumerate(nodes):
        for name in dict.fromkeys(map(fold, node.entities)):
            holders[name].append(number)
    for number, near in _neighbours(points, np.array(sorted(new), np.intp)):
        node, names = nodes[number], Counter[int]()
        for sharing in (holders[fold(name)] for name in node.entities):
            if 1 < len(sharing) <= _COMMON_NAME:
                bonus = _SHARED_NAME * (1 - math.log(len(sharing) / 2) / math.log(_COMMON_NAME / 2))
                names.update(dict.fromkeys(sharing, bonus))
        others = [other for other in {*near, *names} if node.may_link(nodes[other])]
        alike = similarity(cosines(points[[number]], points[others])[0]).tolist()
        strengths = {o: max(a, 0.1) + min(names[o], _SHARED_NAME) for o, a in zip(others, alike, strict=True)}
        for other in sorted(others, key=lambda other: (-strengths[other], other))[:_SOUGHT]:
            if strengths[other] >= SIMILAR - 1e-6:
                yield number, other, round(0.8 * min(1.0, strengths[other]), 3)  # only use takes it higher


def _neighbours(points: Points, wanted: NDArray[np.intp]) -> Iterator[tuple[int, list[int]]]:
    for group, candidates in _neighbourhoods(points, wanted):
        for start in range(0, len(group), _ROWS_AT_ONCE):
            rows = group[start : start + _ROWS_AT_ONCE]
            count = min(len(candidates), 8 * _SOUGHT)
            best = np.argpartition(-cosines(points[rows], points[candidates]), count - 1, axis=1)[:, :count]
            yield from zip(rows.tolist(), candidates[best].tolist(), strict=True)


def _neighbourhoods(
    points: Points, wanted: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield groups of wanted rows, each with the rows to search: all, or if many, those of nearby cells."""
    if len(points) <= _EXACT_UP_TO:
        yield wanted, np.arange(len(points))
        return
    centres = centres_of(points, math.isqrt(len(points)))
    homes = nearest(points, centres)
    for cell in np.unique(homes[wanted]).tolist():
        around = np.argsort(-cosines(centres[[cell]], centres)[0], kind="stable")[:_CELLS_SEARCHED]
        candidates = np.concatenate([np.flatnonzero(homes == each) for each in around])
        yield wanted[homes[wanted] == cell], candidates[:_MOST_CANDIDATES]


def _decayed(link: Link, period: int) -> Link:
    if not link.grown or link.grown >= period:
        return link
    return replace(link, weight=round(link.weight * _DECAY ** (period - link.grown), 3), grown=period)


def _strengthened(weight: float, times: int) -> float:
    return round(1 - (1 - weight) * (1 - _EACH_USE) ** times, 3)
