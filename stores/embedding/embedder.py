"""One face for any LangChain `Embeddings`: unit vectors, a name and a profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings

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
# The same two means under the default embedder, on whose scale recall's floors are set.
_UNRELATED, _RELATED = 0.04, 0.54
_APART = 0.25  # a cosine of 0.97: another CPU or a quantised copy stays closer, another model does not


@dataclass(frozen=True, slots=True)
class Profile:
    """How an embedder behaves. Kept in the store, to know the embedder again and to read its cosines."""

    name: str
    probes: list[list[float]]
    unrelated: float
    related: float
    informative: bool  # False of fakes that give random vectors: recall then goes by words alone

    @property
    def dimensions(self) -> int:
        return len(self.probes[0])

    def similarity(self, cosines: Vector) -> Vector:
        """Cosines moved to the default embedder's scale."""
        if not self.informative:
            return np.where(cosines > 0.99, cosines, 0).astype(np.float32)
        stretch = (_RELATED - _UNRELATED) / (self.related - self.unrelated)
        return (cosines - np.float32(self.unrelated)) * np.float32(stretch) + np.float32(_UNRELATED)


class Embedder:
    def __init__(self, embeddings: Embeddings | str | None) -> None:
        self._embeddings = _resolved(embeddings)
        model = getattr(self._embeddings, "model", None) or getattr(self._embeddings, "model_name", None)
        self.name = model if isinstance(model, str) else type(self._embeddings).__name__

    def query(self, text: str) -> Vector:
        if isinstance(self._embeddings, LocalEmbeddings):
            return self._embeddings.vector(text)
        return self._unit([self._embeddings.embed_query(text)], 1)[0]  # type: ignore[no-any-return]

    def documents(self, texts: Sequence[str]) -> list[Vector]:
        if isinstance(self._embeddings, LocalEmbeddings):
            return [self._embeddings.vector(text) for text in texts]
        return list(self._unit(self._embeddings.embed_documents(list(texts)), len(texts))) if texts else []

    def by_text(self, texts: Sequence[str]) -> dict[str, Vector]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self.documents(distinct), strict=True))

    def profile(self) -> Profile:
        questions = np.array([self.query(question) for _, question in _PROBES])
        cosines = questions @ self._statements.T
        related, others = cosines.diagonal(), cosines[~np.eye(len(_PROBES), dtype=bool)]
        informative = bool(related.mean() - others.mean() > 1.5 * others.std() + 1e-6)
        probes = self._statements[:2].astype(float).round(4).tolist()
        return Profile(self.name, probes, float(others.mean()), float(related.mean()), informative)

    def matches(self, profile: Profile) -> bool:
        """Vectors tell embedders apart better than names, which one class shares among many models."""
        ours, theirs = self._statements[:2], np.array(profile.probes)
        return ours.shape == theirs.shape and bool(np.linalg.norm(ours - theirs, axis=1).max() < _APART)

    @cached_property
    def _statements(self) -> Vector:
        return np.array(self.documents([statement for statement, _ in _PROBES]))

    def _unit(self, vectors: Any, count: int) -> Vector:
        matrix = np.asarray(vectors, dtype=np.float32)
        if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
            raise SouvenirError(f"The embedder {self.name} did not return one finite vector for each text.")
        return unit(matrix)


def unit(vectors: Vector) -> Vector:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)  # type: ignore[no-any-return]


def _resolved(embeddings: Embeddings | str | None) -> Embeddings:
    if embeddings is None:
        return LocalEmbeddings()
    if isinstance(embeddings, str):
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
