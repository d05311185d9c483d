"""The searchable form of a set of records: quantised vectors, postings and a few columns."""

import math
from collections.abc import Iterable
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.compaction.summaries import SPEAKER_TAG, metadata_terms
from langgraph_souvenir.core.extraction.actions import successful_call
from langgraph_souvenir.core.records import FILTER_FIELDS, KEY_LENGTH, Record, Scalar
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.core.text.values import value_forms
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index.postings import Postings, Rows
from langgraph_souvenir.stores.index.traits import ANY, EPISODE, traits

Columns = dict[str, NDArray[Any]]
_COLUMNS = {
    "scale": np.float32,  # of its vector; 0 while that is still to come
    "traits": np.uint32,
    "length": np.intp,  # in terms
    "level": np.uint8,
    "message": np.int64,  # a hash of the first message that it cites
    "shape": np.int32,  # a hash of its words without their numbers
    "position": np.int32,
    "thread": np.intp,
    "speaker": np.int32,
    "user": np.int64,  # a `name_hash`, as is the scope
    "scope": np.int64,
    "fields": np.int64,  # a hash of the values that `where` can ask for
    "previous": np.intp,  # the row of the turn before, or -1
    "next": np.intp,
    "key": np.int64,  # a hash of the key of its message; for a fact, of its latest evidence
    "first": np.intp,  # the row of that message's first piece, or its own
    "links": np.int64,  # a hash of the ids that it links to
    "said": np.float64,
    "last_said": np.float64,
    "occurred": np.float64,
    "until": np.float64,
    "expires": np.float64,
}
_BYTES_PER_ROW = sum(np.dtype(dtype).itemsize for dtype in _COLUMNS.values())
_BYTES_PER_ID = 190  # with what is `derived`
_SMALL = 2_500  # rows
_CHUNK = 96  # rows widened to floats at a time: few enough to stay in the CPU's cache
_PAUSE = 24 * 3600  # turns further apart than this do not answer each other


class Names(dict[str | None, int]):
    """Numbers for the names of threads or speakers, given as they first appear."""

    def __missing__(self, name: str | None) -> int:
        return self.setdefault(name, len(self))


class Index:
    """Grows in place. It holds no text; the cache has the records."""

    def __init__(self, dimensions: int, *, capacity: int = 8, like: "Index | None" = None) -> None:
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.postings = Postings()
        self.threads: Names = like.threads if like else Names()
        self.speakers: Names = like.speakers if like else Names()
        self.last_position = 0
        self.top_level = 0  # no summary here is higher
        self.derived: dict[object, NDArray[Any]] = {}  # what ranking has worked out since the last change
        self._filled: Columns | None = None
        self._last_turn: dict[int, int] = {}
        self._vectors: NDArray[Any] = np.zeros(
            (capacity, dimensions), np.int8 if like else _vector_type(capacity)
        )
        self._columns: Columns = {name: np.zeros(capacity, dtype) for name, dtype in _COLUMNS.items()}

    @property
    def nbytes(self) -> int:
        arrays = self._vectors.nbytes + _BYTES_PER_ROW * len(self._vectors)
        return arrays + self.postings.nbytes + _BYTES_PER_ID * len(self.ids) + 3_000

    @property
    def dimensions(self) -> int:
        return int(self._vectors.shape[1])

    @property
    def columns(self) -> Columns:
        if self._filled is None:  # an unfolded recall asks dozens of small indexes
            self._filled = {name: column[: len(self.ids)] for name, column in self._columns.items()}
        return self._filled

    def put(self, record: Record, vector: Vector | None = None) -> None:
        """Add a record, or note the changes to one. The words of a record never change."""
        self.derived.clear()
        row, tags = self.rows.get(record.id), _field_tags(record)
        if row is not None and self._columns["fields"][row] != hash(tags):  # postings cannot be taken back
            vector, row = self.vectors([row])[0] if vector is None else vector, None
            self.remove([record.id])
        if row is None:
            assert vector is not None
            row = self._append(record, vector)
            self.postings.add(row, [*tags, *map(key_tag, metadata_terms(record))])
            self._columns["fields"][row] = hash(tags)
        elif vector is not None and not self._columns["scale"][row]:
            self._set_vector(row, vector)
        columns, targets = self._columns, tuple(link.target for link in record.links)
        if targets and columns["links"][row] != hash(targets):  # a link that has gone keeps its posting
            self.postings.add(row, map(link_tag, targets))
            columns["links"][row] = hash(targets)
        if record.is_fact and record.origin == "user" and (sources := record.sources):
            columns["key"][row] = _message_key(sources[-1])
            columns["first"][row] = columns["first"][self.rows.get(sources[-1], row)]
        columns["traits"][row] = traits(record)
        columns["said"][row] = record.said_at.timestamp()
        columns["last_said"][row] = record.last_said_at.timestamp()
        columns["occurred"][row] = record.occurred_at.timestamp()
        columns["until"][row] = record.valid_until.timestamp() if record.valid_until else math.inf
        columns["expires"][row] = record.expires_at.timestamp() if record.expires_at else math.inf

    def link_turns(self) -> None:
        """Link each episode to its neighbours, whatever order they were added in."""
        self.derived.clear()
        columns = self.columns
        rows = self.having(EPISODE)
        rows = rows[np.lexsort([columns[name][rows] for name in ("position", "said", "thread")])]
        columns["previous"][:] = columns["next"][:] = -1
        self._join(rows[:-1], rows[1:])
        columns["first"][:] = np.arange(len(self.ids))
        if len(rows):
            keys, starts = np.unique(columns["key"][rows], return_index=True)
            places = keys.searchsorted(columns["key"]).clip(max=len(keys) - 1)
            np.copyto(columns["first"], rows[starts[places]], where=keys[places] == columns["key"])
        self._last_turn = dict(zip(columns["thread"][rows].tolist(), rows.tolist(), strict=True))

    def link_turn(self, record: Record) -> None:
        """Link one new episode to its neighbour, at a cost that does not grow with its thread."""
        row, thread = self.rows[record.id], self.threads[thread_name(record.thread_id, record.scope)]
        if (last := self._last_turn.get(thread)) is not None:
            self._join(np.array([last]), np.array([row]))
            if self._columns["key"][last] == self._columns["key"][row]:
                self._columns["first"][row] = self._columns["first"][last]
        self._last_turn[thread] = row

    def last_message(self, thread_id: str | None, scope: str | None) -> Rows:
        """Return the rows of the pieces of a thread's latest message, in order."""
        last = self._last_turn.get(self.threads.get(thread_name(thread_id, scope), -1))
        if last is None:
            return np.empty(0, np.intp)
        rows = self.having(EPISODE, (self.columns["key"] == self._columns["key"][last]).nonzero()[0])
        return rows[self._columns["position"][rows].argsort()]

    def remove(self, ids: Iterable[str]) -> None:
        self.derived.clear()
        for record_id in ids:
            if (row := self.rows.pop(record_id, None)) is not None:
                self._columns["traits"][row] = 0
                self._vectors[row] = 0
        if len(self.ids) > 1.25 * len(self.rows):
            self._pack()

    def cosines(self, vector: Vector) -> Vector:
        """Return each row's cosine to a vector, or a column of them for each column of a matrix."""
        vectors = self._vectors[: len(self.ids)]
        if vectors.dtype == np.float32:
            return (vectors.dot(vector).T * self.columns["scale"]).T  # type: ignore[no-any-return]
        products = np.empty((len(vectors), *vector.shape[1:]), np.float32)
        for start in range(0, len(vectors), _CHUNK):
            vectors[start : start + _CHUNK].astype(np.float32).dot(vector, products[start : start + _CHUNK])
        return (products.T * self.columns["scale"]).T

    def vectors(self, rows: Rows | list[int]) -> Vector:
        return self._vectors.take(rows, 0).astype(np.float32) * self._columns["scale"][rows][:, None]

    def having(self, trait: int, rows: Rows | None = None) -> Rows:
        """Return the live rows with any of these traits: of all rows, or of those given."""
        if rows is None:
            return np.flatnonzero(self._columns["traits"][: len(self.ids)] & trait)
        return rows[self._columns["traits"][rows] & trait > 0]

    def tagged(self, tag: str, trait: int = ANY) -> list[str]:
        """Return the ids of the records that hold a term."""
        return self.ids_at(np.unique(self.having(trait, self.postings.rows(tag))))

    def ids_at(self, rows: Rows) -> list[str]:
        return [self.ids[row] for row in rows.tolist()]

    def _append(self, record: Record, vector: Vector) -> int:
        row = len(self.ids)
        if row == len(self._vectors):
            self._keep(np.arange(row), capacity=row + row // 4 + 8)
        self.ids.append(record.id)
        self._filled = None
        self.rows[record.id] = row
        self.last_position = max(self.last_position, record.position)
        words = terms(record.text)
        tags = [attribute_tag(record.claim.attribute)] if record.claim else []
        if record.category == "action" and (call := successful_call(record.text)):
            tags.append(call_tag(call))
        if record.origin == "user":
            tags += map(form_tag, value_forms(record.text))
        self.postings.add(row, [*words, *tags])
        if record.level:
            self._note_summary(record, row)
        self._set_vector(row, vector)
        columns = self._columns
        columns["shape"][row] = (
            crc32(" ".join(filter(str.isalpha, words)).encode() or record.id.encode()) >> 1
        )
        columns["length"][row] = len(words)
        columns["position"][row] = record.position
        if record.message_ids:
            columns["message"][row] = message_hash(record.thread_id, record.message_ids[0])
        columns["thread"][row] = self.threads[thread_name(record.thread_id, record.scope)]
        columns["user"][row], columns["scope"][row] = name_hash(record.user_id), name_hash(record.scope)
        columns["speaker"][row] = self.speakers[record.speaker]
        columns["previous"][row] = columns["next"][row] = -1
        columns["key"][row], columns["first"][row] = _message_key(record.id), row
        return row

    def _set_vector(self, row: int, vector: Vector) -> None:
        self._columns["scale"][row] = scale = float(np.abs(vector).max()) / 127
        self._vectors[row] = np.rint(vector / (scale or 1.0))

    def _note_summary(self, summary: Record, row: int) -> None:
        """Key terms are kept apart from its own words: they say when to open it, not when to show it."""
        self.postings.add(row, [*map(key_tag, summary.key_terms), *map(message_tag, summary.message_ids)])
        self._columns["level"][row] = summary.level
        self.top_level = max(self.top_level, summary.level)
        for term in summary.key_terms:
            if term.startswith(SPEAKER_TAG):
                self.speakers.setdefault(term.removeprefix(SPEAKER_TAG), len(self.speakers))

    def _join(self, first: Rows, second: Rows) -> None:
        self.derived.clear()
        columns = self._columns
        joined = columns["thread"][first] == columns["thread"][second]
        joined &= abs(columns["said"][second] - columns["said"][first]) < _PAUSE
        columns["next"][first[joined]] = second[joined]
        columns["previous"][second[joined]] = first[joined]

    def _pack(self) -> None:
        alive = self.having(ANY)
        new_rows = np.full(len(self.ids), -1)
        new_rows[alive] = np.arange(len(alive))
        self.postings.renumber(new_rows)
        self._keep(alive, capacity=len(alive) + 8)
        self.ids, self._filled = self.ids_at(alive), None
        self.rows = {record_id: row for row, record_id in enumerate(self.ids)}
        self.link_turns()

    def _keep(self, rows: Rows, capacity: int) -> None:
        def resized(array: NDArray[Any]) -> NDArray[Any]:
            new = np.zeros((capacity, *array.shape[1:]), array.dtype)
            np.take(array, rows, axis=0, out=new[: len(rows)], mode="clip")
            return new

        self._vectors = resized(self._vectors.astype(_vector_type(capacity), copy=False))
        self._columns = {name: resized(column) for name, column in self._columns.items()}


def _vector_type(capacity: int) -> type:
    """Choose the vectors' type. A small index uses floats: four times the memory, and half the time."""
    return np.float32 if capacity <= _SMALL else np.int8


def message_hash(thread_id: str | None, message_id: str) -> int:
    return hash((thread_id, message_id))


def name_hash(name: str | None) -> int:
    return 0 if name is None else hash(name) or 1


def call_tag(call: str) -> str:
    return f"\0run of {call}"


def form_tag(form: str) -> str:
    return f"\0value like {form}"


def link_tag(record_id: str) -> str:
    return f"\0links to {record_id}"


def key_tag(term: str) -> str:
    return f"\0under {term}"


def message_tag(message_id: str) -> str:
    return f"\0over message {message_id}"


def field_tag(name: str, value: Scalar | None) -> str:
    """Return the term under which `where` finds a value. As in Python, 1 equals 1.0."""
    return f"\0{name} is {int(value) if isinstance(value, float) and value.is_integer() else value!r}"


def attribute_tag(attribute: str) -> str:
    return f"\0attribute {attribute}"


def thread_name(thread_id: str | None, scope: str | None) -> str | None:
    """Name a thread within its scope, so that turns of two scopes are never neighbours."""
    return thread_id if scope is None else f"{scope}\0{thread_id}"


def _message_key(episode_id: str) -> int:
    return hash(episode_id[:KEY_LENGTH])


def _field_tags(record: Record) -> tuple[str, ...]:
    fields = {**record.metadata, **{name: getattr(record, name) for name in FILTER_FIELDS}}
    return tuple(field_tag(name, value) for name, value in fields.items() if value is not None)
