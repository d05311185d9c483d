"""Wraps any embedder to give unit vectors, and recognises the embedder that a store was made with."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.core.text.exchanges import unmarked
from langgraph_souvenir.stores.embedding.local import BUILT_IN, LocalEmbeddings, MultilingualEmbeddings

Vector = NDArray[np.float32]

# Each question belongs to its own statement and to no other. Changing them changes the format.
_PROBES = (
    ("I cannot eat peanuts because of an allergy.", "Which snacks are safe for me to eat?"),
    ("We keep the billing data in a Postgres database.", "Where is the invoice data stored?"),
    ("My daughter started violin lessons in spring.", "Which instrument does my daughter play?"),
    ("I cycle to the office every morning.", "How do I get to the office?"),
    ("The flight to Lisbon leaves on Friday evening.", "When is my flight abroad?"),
    ("Our cat sleeps on the radiator all winter.", "What does the cat like to do?"),
)
# The mean cosine of unrelated and of related probes under the default embedder.
UNRELATED, _RELATED = 0.04, 0.54
# The same two points for the multilingual model, from benchmarks/paraphrases/calibration.py. Measured
# on the probes alone, its similarities come out too high, and general questions pass recall's floors.
CALIBRATED = {MultilingualEmbeddings.source.name: (0.04, 0.46)}
_APART = 0.25  # a cosine of 0.97: another CPU or a quantised copy stays closer, another model does not
_SAME = 0.999  # a cosine; hosted models vary a little from call to call
_RECENT_QUERIES = 256


@dataclass(frozen=True, slots=True)
class Profile:
    """What a store keeps about its embedder, to recognise it again and to interpret its cosines."""

    name: str
    probes: list[list[float]]  # the vectors of two fixed sentences
    unrelated: float  # the usual cosine of a question and a statement on another subject
    related: float  # the usual cosine of a question and its answer
    informative: bool  # False for fakes that give random vectors: recall then goes by words alone

    @property
    def dimensions(self) -> int:
        return len(self.probes[0])

    def similarity(self, cosines: Vector) -> Vector:
        """Convert cosines to the default embedder's scale, on which recall's floors are set."""
        if not self.informative:
            return np.where(cosines > 0.99, cosines, 0).astype(np.float32)
        stretch = (_RELATED - UNRELATED) / (self.related - self.unrelated)
        return (cosines - np.float32(self.unrelated)) * np.float32(stretch) + np.float32(UNRELATED)


class Embedder:
    """Gives unit vectors from a built-in embedder or any LangChain `Embeddings`.

    `embeddings` is an instance, "local", "multilingual", "provider:name", or None. None is the
    default embedder, unless `adopt` finds that the store was made with the other built-in one.
    """

    def __init__(self, embeddings: Embeddings | str | None) -> None:
        self._chosen = embeddings is not None
        self._embeddings = _resolved("local" if embeddings is None else embeddings)
        self._queries = LRUCache[str, Vector](_RECENT_QUERIES)  # by digest, so that no text lingers here
        self._queries_lock = threading.Lock()

    @property
    def name(self) -> str:
        model = getattr(self._embeddings, "model", None) or getattr(self._embeddings, "model_name", None)
        return model if isinstance(model, str) else type(self._embeddings).__name__

    @property
    def is_built_in(self) -> bool:
        return isinstance(self._embeddings, LocalEmbeddings)

    def adopt(self, profile: Profile) -> None:
        """If no embedder was chosen, take the built-in one that a store's profile names.

        Call it before the first text is embedded.
        """
        if not self._chosen:
            same = (each for each in BUILT_IN.values() if each.model == profile.name)
            self._embeddings, self._chosen = next(same, self._embeddings), True

    def query(self, text: str) -> Vector:
        """Embed a query, and keep its vector for a while: a user's message is stored right after."""
        vector = self._embed_query(text)
        with self._queries_lock:
            self._queries[_key(text)] = vector.copy()
        return vector

    def documents(self, texts: Sequence[str]) -> list[Vector]:
        """Embed texts for storing. A recent query's vector is reused, if the model would give the same."""
        texts = list(map(unmarked, texts))
        keys = {text: _key(text) for text in texts}
        with self._queries_lock:
            known = {text: self._queries[key].copy() for text, key in keys.items() if key in self._queries}
        if known and not self._is_symmetric:
            known = {}
        new = [text for text in keys if text not in known]
        known |= zip(new, self._embed_documents(new), strict=True)
        return [known[text] for text in texts]

    def by_text(self, texts: Sequence[str]) -> dict[str, Vector]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self.documents(distinct), strict=True))

    def profile(self) -> Profile:
        """Measure this embedder, for a new store's manifest."""
        questions = np.array([self._embed_query(question) for _, question in _PROBES])
        cosines = questions @ self._statements.T
        related, others = cosines.diagonal(), cosines[~np.eye(len(_PROBES), dtype=bool)]
        informative = bool(related.mean() - others.mean() > 1.5 * others.std() + 1e-6)
        probes = self._statements[:2].astype(float).round(4).tolist()
        scale = CALIBRATED.get(self.name, (float(others.mean()), float(related.mean())))
        return Profile(self.name, probes, *scale, informative)

    def matches(self, profile: Profile) -> bool:
        """Return whether this embedder gives the profile's vectors. Names differ, or are shared."""
        ours, theirs = self._statements[:2], np.array(profile.probes)
        return ours.shape == theirs.shape and bool(np.linalg.norm(ours - theirs, axis=1).max() < _APART)

    @cached_property
    def _statements(self) -> Vector:
        return np.array(self._embed_documents([statement for statement, _ in _PROBES]))

    @cached_property
    def _is_symmetric(self) -> bool:
        """Whether a text has the same vector as a query and as a document. E5 and others add a prefix."""
        return self.is_built_in or bool(self._embed_query(_PROBES[0][0]) @ self._statements[0] > _SAME)

    def _embed_query(self, text: str) -> Vector:
        if isinstance(self._embeddings, LocalEmbeddings):
            return self._embeddings.vector(text)
        return self._unit([self._embeddings.embed_query(text)], 1)[0]  # type: ignore[no-any-return]

    def _embed_documents(self, texts: list[str]) -> list[Vector]:
        if isinstance(self._embeddings, LocalEmbeddings):
            return [self._embeddings.vector(text) for text in texts]
        return list(self._unit(self._embeddings.embed_documents(texts), len(texts))) if texts else []

    def _unit(self, vectors: Any, count: int) -> Vector:
        matrix = np.asarray(vectors, dtype=np.float32)
        if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
            raise SouvenirError(f"The embedder {self.name} did not return one finite vector for each text.")
        return unit(matrix)


def unit(vectors: Vector) -> Vector:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)  # type: ignore[no-any-return]


def _key(text: str) -> str:
    """Name a text whatever its spacing: recall makes one line of a message before it embeds it."""
    return digest(" ".join(text.split()))


def _resolved(embeddings: Embeddings | str) -> Embeddings:
    if isinstance(embeddings, str):
        if embeddings in BUILT_IN:
            return BUILT_IN[embeddings]
        if ":" not in embeddings:
            raise ValueError(
                f'embeddings must be "local", "multilingual" or "provider:name", not {embeddings!r}.'
            )
        try:
            from langchain.embeddings import init_embeddings
        except ImportError as error:
            raise ImportError("Naming an embedder needs LangChain: pip install langchain") from error
        return init_embeddings(embeddings)
    if not hasattr(embeddings, "embed_documents") or not hasattr(embeddings, "embed_query"):
        raise TypeError(f"embeddings must be a LangChain Embeddings, not {type(embeddings).__name__}.")
    return embeddings


def centroid(vectors: Sequence[Vector]) -> Vector | None:
    """Return the direction of the vectors' mean, which is a summary's vector. None if there are none."""
    return unit(np.mean(vectors, axis=0)) if vectors else None
