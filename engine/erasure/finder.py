"""Finds the records that an erasure may touch, without reading them all."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction.summaries import lists_all_messages, lists_all_terms, may_hold_thread
from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.stores.repository import Repository

Place = tuple[float, float, str]  # an episode's timestamp, position and id, which order its thread
_READ_AT_ONCE, _READ_AHEAD = 200, 8


class Lookup(NamedTuple):
    """Matches what holds all of `required` and at least `least` of `words`. A word is a list of its forms."""

    required: Sequence[Collection[str]]
    words: Sequence[Collection[str]] = ()
    least: int = 0


class RecordFinder:
    """Searches one owner's records of every status. Hold their write lease while it is in use.

    A record is in one of three places: in the index, under a summary, or outside both (a quarantined or
    faded fact). Those outside are always read. Summaries are opened only if they may hold what is sought.
    Each search may return more than was asked for, and never less.
    """

    def __init__(self, repository: Repository, owner: Owner) -> None:
        self._repository = repository
        self._owner = owner
        self._seen: dict[str, Record] = {}
        self._missing: set[str] = set()
        self._threads: dict[tuple[str | None, str | None], list[Place]] = {}

    @property
    def seen(self) -> list[Record]:
        """Every record that has been read so far."""
        return list(self._seen.values())

    def get(self, ids: Iterable[str]) -> list[Record]:
        """Return the records among these ids that exist, in the order asked."""
        wanted = list(dict.fromkeys(ids))
        unread = [i for i in wanted if i not in self._seen and i not in self._missing]
        for batch in batches(unread, _READ_AT_ONCE):  # the owner's recall runs between batches
            with self._repository.read(self._owner) as stored:
                self._seen |= stored.get(batch)
        self._missing.update(i for i in unread if i not in self._seen)
        return [self._seen[i] for i in wanted if i in self._seen]

    def everything(self) -> list[Record]:
        """Read all of the owner's records, oldest first."""
        with self._repository.read(self._owner) as stored:
            pass  # brings it up to date; under the lease, its records then stay as they are
        records = stored.all()
        self._seen |= {record.id: record for record in records}
        return records

    def with_words(self, lookups: Sequence[Lookup]) -> list[Record]:
        """Return the records whose text or metadata may match any of the lookups."""
        if not lookups:
            return []
        if not all(lookup.required or lookup.least for lookup in lookups):
            return self.everything()
        with self._repository.read(self._owner) as stored:
            indexed = stored.holding(lookups)

        def choose(summaries: list[Record]) -> list[Record]:
            found = set().union(*matching(lookups, {each.id: each.key_terms for each in summaries}))
            return [each for each in summaries if each.id in found or not lists_all_terms(each)]

        return self._search(indexed, choose)

    def of_thread(self, thread_id: str) -> list[Record]:
        """Return the records of a thread, and the summaries that may stand for some of them."""
        with self._repository.read(self._owner) as stored:
            indexed = stored.of_thread(thread_id)
        return self._search(indexed, lambda found: [s for s in found if s.thread_id in (None, thread_id)])

    def of_messages(self, episodes: Sequence[Record]) -> list[Record]:
        """Return the other episodes of these episodes' messages, earlier wordings included."""
        keys = {(each.thread_id, each.message_ids[0]) for each in episodes if each.message_ids}
        if not keys:
            return []
        threads, messages = {thread for thread, _ in keys}, {message for _, message in keys}
        with self._repository.read(self._owner) as stored:
            indexed = stored.of_messages(keys)

        def may_hold(summary: Record) -> bool:
            is_listed = not messages.isdisjoint(summary.message_ids)
            is_possible = is_listed or not lists_all_messages(summary)
            return is_possible and any(may_hold_thread(summary, thread) for thread in threads)

        return self._search(indexed, lambda summaries: list(filter(may_hold, summaries)))

    def summaries_during(self, facts: Sequence[Record]) -> list[Record]:
        """Return the summaries that cover the time when any of these facts was said."""

        def covers(summary: Record) -> bool:
            return any(summary.said_at <= f.last_said_at and f.said_at <= summary.last_said_at for f in facts)

        found = self._search((), lambda summaries: [s for s in summaries if s.level > 1 and covers(s)])
        return [record for record in found if record.level and covers(record)]

    def linked_with(self, ids: Collection[str]) -> list[Record]:
        """Return the records that cite or link to these ids, or that they link to."""
        if not ids:
            return []
        with self._repository.read(self._owner) as stored:
            indexed = stored.linking_to(ids)
        targets = [link.target for record in self.get(ids) for link in record.links]
        return self.get([*indexed, *targets, *(record.id for record in self._outside)])

    def around(self, episode: Record, step: int) -> Iterator[Record]:
        """Yield the episodes after this one in its thread, or with a step of -1 those before it."""

        def order(record: Record) -> tuple[float, float]:
            return step * record.said_at.timestamp(), step * record.position

        merged = heapq.merge(
            self._indexed_around(episode, step), self._archived_around(episode, step), key=order
        )
        met = {episode.id}  # a pinned episode is both in the index and under a summary
        for record in merged:
            if record.id not in met and _thread_of(record) == _thread_of(episode):
                met.add(record.id)
                yield record

    def _indexed_around(self, episode: Record, step: int) -> Iterator[Record]:
        if (key := (episode.thread_id, episode.scope)) not in self._threads:
            with self._repository.read(self._owner) as stored:
                self._threads[key] = stored.thread_order(episode)
        thread = self._threads[key]
        start = (
            bisect_right(thread, _place(episode)) if step > 0 else bisect_left(thread, _place(episode)) - 1
        )
        places = range(start, len(thread) if step > 0 else -1, step)
        for first in range(0, len(places), _READ_AHEAD):
            yield from self.get(thread[n][2] for n in places[first : first + _READ_AHEAD])

    def _archived_around(self, episode: Record, step: int) -> Iterator[Record]:
        """Open each summary only when the walk reaches the time that it covers."""
        here = _place(episode)[:2]
        waiting: list[tuple[float, float, str]] = []

        def push(records: Iterable[Record]) -> None:
            for record in records:
                first = (record.said_at.timestamp(), -math.inf if record.level else record.position)
                last = (
                    (record.last_said_at if record.level else record.said_at).timestamp(),
                    record.position,
                )
                is_ahead = record.scope == episode.scope and (last >= here if step > 0 else first <= here)
                if is_ahead and (not record.level or may_hold_thread(record, episode.thread_id)):
                    time, position = first if step > 0 else last
                    heapq.heappush(waiting, (step * time, step * position, record.id))

        push(self._roots)
        while waiting:
            record = self._seen[heapq.heappop(waiting)[2]]
            if record.level:
                push(self.get(record.sources))
            elif record.kind == "episodic":
                yield record

    def _search(self, indexed: Iterable[str], choose: Callable[[list[Record]], list[Record]]) -> list[Record]:
        """Add to these indexed records all that are outside the index, but for the summaries not chosen."""
        found = {record.id: record for record in [*self.get(indexed), *self._outside, *self._roots]}
        level = self._roots
        while summaries := [record for record in level if record.level]:
            level = self.get(source for summary in choose(summaries) for source in summary.sources)
            found |= {record.id: record for record in level}
        return in_order(found.values())

    @cached_property
    def _outside(self) -> list[Record]:
        with self._repository.read(self._owner) as stored:
            pass
        records = stored.outside_summaries()
        self._seen |= {record.id: record for record in records}
        return records

    @cached_property
    def _roots(self) -> list[Record]:
        """The summaries that are under no other, and any archived episodes that have no summary."""
        with self._repository.read(self._owner) as stored:
            indexed = stored.ids("summary")
        return [*self.get(indexed), *(r for r in self._outside if not r.is_fact and r.parent is None)]


def matching(lookups: Sequence[Lookup], held: Mapping[str, Iterable[str]]) -> Iterator[set[str]]:
    """For each lookup, yield the keys of `held` whose terms match it. Only its rarest words are walked."""
    wanted = {form for lookup in lookups for word in (*lookup.required, *lookup.words) for form in word}
    postings = defaultdict(set)
    for key, terms in held.items():
        for term in wanted.intersection(terms):
            postings[term].add(key)

    def holders(word: Collection[str]) -> list[set[str]]:
        return [postings[form] for form in word if form in postings]

    def size(sets: Iterable[set[str]]) -> int:
        return sum(map(len, sets))

    def count(key: str, words: list[list[set[str]]]) -> int:
        return sum(any(key in keys for keys in word) for word in words)

    for lookup in lookups:
        required, words = list(map(holders, lookup.required)), sorted(map(holders, lookup.words), key=size)
        # What lacks every one of the rarest words cannot hold enough of the rest.
        rarest = [list(chain(*words[: len(words) - lookup.least + 1]))] if lookup.least else []
        candidates = set().union(*min([*required, *rarest], key=size, default=[set(held)]))
        yield {
            k for k in candidates if count(k, required) == len(required) and count(k, words) >= lookup.least
        }


def _place(episode: Record) -> Place:
    return episode.said_at.timestamp(), episode.position, episode.id


def _thread_of(episode: Record) -> tuple[str | None, ...]:
    return episode.user_id, episode.scope, episode.thread_id
