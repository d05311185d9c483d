"""Clusters vectors, with the same result on every run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.int16]
# Unit vectors are kept as small integers. Their products are then exact in floats, so a cosine does not
# depend on which other vectors were in the batch.
_SCALE = 1_024
_SAMPLE = 6_000
_ROUNDS = 8
_STARTS, _FEW = 16, 300
_CHUNK = 4_096


def points_of(vectors: NDArray[Any]) -> Points:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors / lengths * _SCALE), np.int16)


def cosines(some: Points, others: Points) -> NDArray[np.float32]:
    return some.astype(np.float32) @ others.astype(np.float32).T / np.float32(_SCALE**2)


def nearest(points: Points, centres: Points) -> NDArray[np.intp]:
    chunks = (points[start : start + _CHUNK] for start in range(0, len(points), _CHUNK))
    return np.concatenate([cosines(chunk, centres).argmax(axis=1) for chunk in chunks])


def centres_of(points: Points, count: int) -> Points:
    """Find centres by spherical k-means on a sample. With few points, keep the best of several starts."""
    sample = points[:: max(1, len(points) // _SAMPLE)]
    tries = (_k_means(sample, count, seed) for seed in range(_STARTS if len(sample) <= _FEW else 1))
    return max(tries, key=lambda centres: float(cosines(sample, centres).max(axis=1).sum()))


def _k_means(sample: Points, count: int, seed: int) -> Points:
    """Run k-means once. Each starting centre is drawn by its distance from those before."""
    random = np.random.default_rng(seed)
    chosen = [int(random.integers(len(sample)))]
    closest = cosines(sample, sample[chosen])[:, 0].astype(float)
    while len(chosen) < count and (gaps := np.maximum(0, 0.99 - closest) ** 4).any():
        chosen.append(int(random.choice(len(sample), p=gaps / gaps.sum())))
        closest = np.maximum(closest, cosines(sample, sample[chosen[-1:]])[:, 0])
    centres = sample[chosen]
    for _ in range(_ROUNDS):
        homes = nearest(sample, centres)
        centres = points_of(np.array([sample[homes == home].sum(axis=0) for home in np.unique(homes)]))
    return centres
