"""The questions that the engine asks about one owner's records."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.stores.chroma.rows import Tier
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import (
    Index,
    attribute_tag,
    field_tag,
    key_tag,
    link_tag,
    message_hash,
    message_tag,
    name_hash,
    thread_name,
)
from langgraph_souvenir.stores.index.postings import Rows
from langgraph_souvenir.stores.owner_cache import OwnerCache
from langgraph_souvenir.stores.replica import Replica

Form = Literal["episode", "fact", "summary", "rule", "profile"]
_TRAITS = {
    "episode": traits.EPISODE,
    "fact": traits.FACT,
    "summary": traits.SUMMARY,
    "rule": traits.RULE,
    "profile": traits.PROFILE,
}
Words = Sequence[Collection[str]]  # each word with all of its forms
_LATEST = 500  # rows read for a common term
_SUMMARIES_OPENED = 8


class OwnerRecords:
    """One owner's records, while their lock is held. Get one from `Repository.read`.

    A query covers the hot records (active and superseded ones), unless it says that it reads the archive.
    """

    def __init__(self, replica: Replica) -> None:
        self.owner = replica.owner
        self._replica = replica
        self._cache = replica.cache
        self._index = replica.cache.index

    @property
    def cache(self) -> OwnerCache:
        """The index and its records, for ranking."""
        return self._cache

    @property
    def revision(self) -> object:
        """A value that differs after any write or erasure."""
        return self._replica.revision

    @property
    def exists(self) -> bool:
        """False before the owner's first write, and after `forget_all`."""
        return self._replica.head.listed

    @property
    def erased(self) -> set[str]:
        return self._cache.erased

    @property
    def last_position(self) -> int:
        return self._index.last_position

    @property
    def speakers(self) -> list[str]:
        return [name for name in self._index.speakers if name]

    def get(self, ids: Iterable[str]) -> dict[str, Record]:
        """Return the records with these ids, archived ones too, in the order asked."""
        return self._cache.get(ids)

    def all(self, *tiers: Tier) -> list[Record]:
        """Read every record from Chroma, oldest first. This is slow, and needs no lock."""
        return self._cache.all(*tiers)

    def outside_summaries(self) -> list[Record]:
        """Read the cold records that no summary stands for, such as quarantined facts. It needs no lock."""
        return self._cache.group("unsummarised")

    def known(self, ids: Sequence[str]) -> set[str]:
        """Return those of the ids that are stored, or were and have been erased."""
        return self._cache.known(ids)

    def is_hot(self, record_id: str) -> bool:
        return record_id in self._index.rows

    def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        """Read the stored vectors of these records, archived ones too."""
        return self._cache.vectors(ids)

    def hot_vectors(self, ids: Sequence[str]) -> Vector:
        """Return the vectors of hot records as one matrix, without asking Chroma."""
        return self._index.vectors([self._index.rows[record_id] for record_id in ids])

    def unembedded(self, ids: Sequence[str] | None = None) -> list[str]:
        """List the records that wait for their vector: the hot ones, or any among these ids."""
        index, scale = self._index, self._index.columns["scale"]
        if ids is None:
            return index.ids_at(index.having(traits.ANY, (scale == 0).nonzero()[0]))
        cold = self._cache.vectors(i for i in ids if i not in index.rows and i not in self.erased)
        hot = [i for i in ids if i in index.rows and not scale[index.rows[i]]]
        return hot + [record_id for record_id, vector in cold.items() if not vector.any()]

    def ids(self, *forms: Form, said_by: float = np.inf) -> list[str]:
        """List the records of these forms (of any, by default) that were last said by a timestamp."""
        return self._index.ids_at(self._said_by(self._index.having(_bits(forms)), said_by))

    def episode_times(self) -> NDArray[np.float64]:
        """Return the timestamps of the episodes, in order."""
        return np.sort(self._index.columns["last_said"][self._index.having(traits.EPISODE)])

    def user_episodes(self, said_by: float) -> dict[str, tuple[int, float]]:
        """Map each of the user's episodes up to a timestamp to its position and its own timestamp."""
        rows, columns = self._said_by(self._user_episodes(self._index), said_by), self._index.columns
        places = zip(columns["position"][rows].tolist(), columns["last_said"][rows].tolist(), strict=True)
        return dict(zip(self._index.ids_at(rows), places, strict=True))

    def neighbour(self, episode_id: str, side: Literal["previous", "next"]) -> str | None:
        """Return the id of the episode just before or after this one in its thread."""
        row = self._index.rows.get(episode_id)
        found = -1 if row is None else self._index.columns[side][row]
        return self._index.ids[found] if found >= 0 else None

    def last_message(self, thread_id: str | None, scope: str | None) -> list[Record]:
        """Return the pieces of a thread's latest message, in order."""
        return list(self.get(self._index.ids_at(self._index.last_message(thread_id, scope))).values())

    def has_spoken_elsewhere(self, thread_id: str | None, scope: str | None) -> bool:
        """Tell whether the user has said anything outside a thread since it began."""
        columns = self._index.columns
        inside = columns["thread"] == self._index.threads.get(thread_name(thread_id, scope), -1)
        began = columns["position"][inside].min() if inside.any() else 0
        return bool(
            (~inside & (columns["position"] > began) & (columns["traits"] & traits.BY_USER > 0)).any()
        )

    def nearest_facts(
        self,
        vector: Vector,
        count: int,
        *,
        peers_of: Record | None = None,
        current: bool = False,
        form: Form = "fact",
        attributes: Iterable[str] = (),
        words: Sequence[str] = (),
    ) -> list[Record]:
        """Return the `count` facts nearest to a vector, and then those that share an attribute or words.

        Args:
            peers_of: Only facts of this record's user and scope.
            current: Only facts that have not ended.
            form: "rule" for rules alone.
            attributes: Adds every current fact with one of these attributes, and the nearest ended ones.
            words: Adds the nearest facts that hold one of the two rarest of these terms.
        """
        index, columns = self._index, self._index.columns
        is_current = columns["until"] == np.inf
        wanted = columns["traits"] & _TRAITS[form] > 0
        if current:
            wanted &= is_current
        if peers_of is not None:
            wanted &= columns["user"] == name_hash(peers_of.user_id)
            wanted &= columns["scope"] == name_hash(peers_of.scope)
        if not wanted.any():
            return []
        nearness = index.cosines(vector)

        def nearest(rows: Rows) -> Rows:
            return rows[np.argsort(-nearness[rows])[:count]]

        groups = [nearest(wanted.nonzero()[0])]
        for rows in index.postings.find([attribute_tag(attribute) for attribute in attributes]):
            rows = np.unique(rows[wanted[rows]])
            current_ones = rows[is_current[rows]]
            groups += [nearest(rows), current_ones[np.argsort(-nearness[current_ones])[:_LATEST]]]
        worded = (rows[wanted[rows]] for rows in index.postings.find(words))
        groups += map(nearest, sorted(filter(len, worded), key=len)[:2])
        return list(self.get(index.ids_at(np.concatenate(groups))).values())

    def derived_facts_like(self, text: str) -> Counter[str]:
        """Count the terms that each fact shares with a text, for the facts that the user did not state."""
        index, shared = self._index, Counter[str]()
        for rows in index.postings.find(list(dict.fromkeys(terms(text)))):
            facts = index.having(traits.FACT, rows)
            shared.update(set(index.ids_at(facts[index.columns["traits"][facts] & traits.BY_USER == 0])))
        return shared

    def of_message(self, thread_id: str, message_id: str) -> list[str]:
        """List a message's episodes and the records that cite it first. Reads the archive."""
        wanted, tag = message_hash(thread_id, message_id), message_tag(message_id)
        indexes = self._cache.descend(lambda level: [i for index in level for i in index.tagged(tag)])
        return [i for each in indexes for i in each.ids_at((each.columns["message"] == wanted).nonzero()[0])]

    def containing(
        self, words: Sequence[Collection[str]], *forms: Form, most: int | None = None
    ) -> Iterator[list[str]]:
        """Yield, index by index, the records that hold some form of every word. Reads the archive.

        With `most`, only the latest so many are taken from an index, and so many summaries opened a level.
        """
        latest = slice(-most if most else None, None)
        under = [[key_tag(form) for form in word] for word in words]

        def holding(index: Index, wanted: Sequence[Collection[str]], trait: int) -> list[str]:
            holders = (np.unique(index.postings.match([list(word)]).rows) for word in wanted)
            return index.ids_at(index.having(trait, reduce(np.intersect1d, holders))[latest])

        def summaries(level: list[Index]) -> list[str]:
            return [i for index in level for i in holding(index, under, traits.SUMMARY)][latest]

        return (
            holding(index, words, _bits(forms)) for index in (self._cache.descend(summaries) if words else ())
        )

    def user_episodes_like(self, words: Sequence[str]) -> Counter[str]:
        """Count the words that each of the user's episodes holds. Reads the likeliest part of the archive."""

        def summaries(level: list[Index]) -> list[str]:
            held = Counter[str]()
            for index in level:
                for rows in index.postings.find([key_tag(word) for word in words]):
                    held.update(index.ids_at(index.having(traits.SUMMARY, rows)[-_LATEST:]))
            return [summary for summary, _ in held.most_common(_SUMMARIES_OPENED)]

        shared = Counter[str]()
        for index in self._cache.descend(summaries):
            for rows in index.postings.find(words):
                shared.update(index.ids_at(self._user_episodes(index, rows)[-_LATEST:][::-1]))
        return shared

    def holding(self, lookups: Iterable[tuple[Words, Words, int]]) -> list[str]:
        """List the records whose text or metadata matches any lookup: (required words, others, how many)."""
        index = self._index

        def holders(word: Collection[str]) -> Rows:
            return np.unique(index.postings.match([[*word, *map(key_tag, word)]]).rows)

        found = np.zeros(len(index.ids), np.bool_)
        for required, others, least in lookups:
            # A missing required word outweighs all of the others.
            weights = [*((word, len(others) + 1) for word in required), *((word, 1) for word in others)]
            score = np.zeros(len(index.ids), np.int32)
            for word, weight in weights:
                score[holders(word)] += weight
            found |= score >= len(required) * (len(others) + 1) + least
        return index.ids_at(index.having(traits.ANY, found.nonzero()[0]))

    def linking_to(self, ids: Iterable[str]) -> list[str]:
        """List the records that cite or link to any of these ids, or once did."""
        rows = self._index.postings.match([[link_tag(record_id) for record_id in ids]]).rows
        return self._index.ids_at(self._index.having(traits.ANY, np.unique(rows)))

    def of_thread(self, thread_id: str) -> list[str]:
        """List the records of a thread."""
        return self._index.tagged(field_tag("thread_id", thread_id))

    def of_messages(self, messages: Iterable[tuple[str | None, str]]) -> list[str]:
        """List the episodes of these messages, each a thread and an id. It leaves the archive unread."""
        wanted = np.isin(self._index.columns["message"], [message_hash(*each) for each in messages])
        return self._index.ids_at(self._index.having(traits.EPISODE, wanted.nonzero()[0]))

    def thread_order(self, episode: Record) -> list[tuple[float, float, str]]:
        """List the timestamp, position and id of each episode in this one's thread, in order."""
        index, columns = self._index, self._index.columns
        rows = index.having(traits.EPISODE)
        rows = rows[
            columns["thread"][rows] == index.threads.get(thread_name(episode.thread_id, episode.scope), -1)
        ]
        places = columns["said"][rows].tolist(), columns["position"][rows].tolist(), index.ids_at(rows)
        return sorted(zip(*places, strict=True))

    def take_changes(self) -> set[str] | None:
        """Return the ids written or erased since the last call. None if anything may have changed."""
        touched, self._cache.touched = self._cache.touched, set()
        return touched

    def _said_by(self, rows: Rows, timestamp: float) -> Rows:
        return rows[self._index.columns["last_said"][rows] <= timestamp]

    @staticmethod
    def _user_episodes(index: Index, rows: Rows | None = None) -> Rows:
        return index.having(traits.BY_USER, index.having(traits.EPISODE, rows))


def _bits(forms: Sequence[Form]) -> int:
    return sum({_TRAITS[form] for form in forms}) or traits.ANY
