"""The files of one of Chroma's vector indexes. Chroma trusts them, and may crash on a damaged one."""

import math
import os
import pickle
import struct
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<iQQQQQQiIQQQdQ")
_NAMES = "index_metadata.pickle"
_CHUNK = 8_192


class DamagedIndexError(Exception):
    pass


class _Header(NamedTuple):
    version: int
    offset: int
    capacity: int
    size: int
    element_bytes: int
    label_at: int
    vector_at: int
    top_level: int
    entry: int
    upper_links: int
    base_links: int
    links: int
    level_factor: float
    effort: int


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("Only plain data is expected.")


def check(folder: Path, dimensions: int) -> tuple[set[str], int]:
    """Return the ids in an index and the number of its deleted vectors, or raise DamagedIndexError."""
    labels = _labels(folder)
    if not labels:  # Chroma then starts afresh, whatever the other files hold
        return set(), 0
    try:
        header = _header(folder, dimensions)
        elements = _elements(folder, header, "r")
        live = elements["deleted"] == 0
        _require(sorted(elements["label"][live].tolist()) == sorted(labels.values()), "its files disagree")
        _require(len(np.unique(elements["label"])) == header.size, "its files disagree")
        lengths = np.fromfile(folder / "length.bin", "<f4", header.size)
        _require(len(lengths) == header.size, "a file is cut short")
        for start in range(0, header.size, _CHUNK):
            _check_elements(elements[start : start + _CHUNK], start, lengths[start:], header.size)
        _check_upper_levels(folder, header)
    except FileNotFoundError:
        raise DamagedIndexError("a file is missing") from None
    return set(labels), int((~live).sum())


def wipe(folder: Path, dimensions: int) -> None:
    """Overwrite the vectors that were deleted."""
    header = _header(folder, dimensions)
    if header.size:
        elements = _elements(folder, header, "r+")
        deleted = np.flatnonzero(elements["deleted"])
        random = np.random.default_rng(0)
        for start in range(0, len(deleted), _CHUNK):
            places = deleted[start : start + _CHUNK]
            noise = random.standard_normal((len(places), dimensions), dtype=np.float32)
            elements["vector"][places] = noise / np.linalg.norm(noise, axis=1, keepdims=True)
        elements.flush()
    blank_unused(folder, dimensions)


def blank_unused(folder: Path, dimensions: int) -> None:
    """Zero the unused part of the files. Chroma fills it from the heap, which may hold unredacted input."""
    header = _header(folder, dimensions)
    for name, width in (("data_level0.bin", header.element_bytes), ("length.bin", 4)):
        with (folder / name).open("r+b") as file:
            unused = file.seek(0, os.SEEK_END) - header.size * width
            file.seek(header.size * width)
            file.write(bytes(max(unused, 0)))


def _require(sound: Any, fault: str) -> None:
    if not sound:
        raise DamagedIndexError(fault)


def _labels(folder: Path) -> dict[str, int]:
    if not (folder / _NAMES).exists():
        return {}
    try:
        with (folder / _NAMES).open("rb") as file:
            stored = _PlainData(file).load()
        labels: dict[str, int] = stored["id_to_label"]
        sound = {label: name for name, label in labels.items()} == stored["label_to_id"]
        sound &= max(labels.values(), default=0) <= stored["total_elements_added"] < 2**31
        sound &= stored["dimensionality"] is None or stored["dimensionality"] > 0
        sound &= "id_to_seq_id" in stored
    except Exception:  # noqa: BLE001  A damaged pickle can raise nearly anything.
        sound = False
    _require(sound, "its list of ids is unreadable")
    return labels


def _header(folder: Path, dimensions: int) -> _Header:
    stored = (folder / "header.bin").read_bytes()
    _require(len(stored) == _HEADER.size, "its header is cut short")
    header = _Header(*_HEADER.unpack(stored))
    vector_at = 4 + 4 * header.base_links
    label_at = vector_at + 4 * dimensions
    _require(
        (header.version, header.offset) == (1, 0)
        and (header.vector_at, header.label_at, header.element_bytes) == (vector_at, label_at, label_at + 8)
        and 2 <= header.links == header.upper_links == header.base_links / 2 <= 1_000
        and math.isclose(header.level_factor, 1 / math.log(header.links))
        and 0 < header.effort <= 10_000
        and header.size <= header.capacity <= 4 * header.size + 20_000,
        "its header is corrupt",
    )
    return header


def _elements(folder: Path, header: _Header, mode: Any) -> np.memmap[Any, Any]:
    layout = [
        ("count", "<u2"),
        ("deleted", "<u2"),
        ("links", "<u4", (header.base_links,)),
        ("vector", "<f4", ((header.label_at - header.vector_at) // 4,)),
        ("label", "<u8"),
    ]
    path = folder / "data_level0.bin"
    _require(path.stat().st_size >= header.size * header.element_bytes, "a file is cut short")
    _require(header.size, "its files disagree")
    return np.memmap(path, np.dtype(layout), mode, shape=header.size)


def _check_elements(elements: NDArray[Any], first: int, lengths: NDArray[Any], size: int) -> None:
    _require((elements["deleted"] <= 1).all(), "its graph is corrupt")
    _check_links(elements["count"], elements["links"], first + np.arange(len(elements)), size)
    live = elements["deleted"] == 0
    with np.errstate(all="ignore"):
        squares = np.einsum("ij,ij->i", elements["vector"], elements["vector"])
        norms = np.stack([squares, lengths[: len(elements)]])[:, live]
        sound = (abs(norms - 1) < 1e-3).all(axis=0) | (abs(norms) < 1e-3).all(axis=0)
    _require(sound.all(), "its vectors are corrupt")


def _check_links(counts: NDArray[Any], links: NDArray[Any], origins: NDArray[Any], size: int) -> None:
    """Check that each link leads to another element, and no two to the same."""
    slots = np.arange(links.shape[1])
    used = slots < counts[:, None]
    targets = np.sort(np.where(used, links, -1 - slots), axis=1)
    sound = (counts <= len(slots)).all() and (targets < size).all() and (targets != origins[:, None]).all()
    _require(sound and np.diff(targets, axis=1).all(), "its graph is corrupt")


def _check_upper_levels(folder: Path, header: _Header) -> None:
    """Check the links above the base level. Each element has a length in bytes, then a list a level."""
    words, width = np.fromfile(folder / "link_lists.bin", "<u4").tolist(), header.upper_links + 1
    levels, lists, at = np.zeros(header.size, int), [], 0
    for element in range(header.size):
        _require(at < len(words) and at + words[at] // 4 < len(words), "a file is cut short")
        height, rest = divmod(words[at], 4 * width)
        _require(not rest, "its graph is corrupt")
        for level in range(height):
            levels[element] = level + 1
            lists.append([element, level + 1, *words[at + 1 + level * width : at + 1 + (level + 1) * width]])
        at += 1 + height * width
    _require(header.entry < header.size, "its header is corrupt")
    _require(levels[header.entry] == header.top_level == levels.max(), "its graph is corrupt")
    if lists:
        table = np.array(lists)
        origins, heights, counts, links = table[:, 0], table[:, 1], table[:, 2], table[:, 3:]
        _check_links(counts, links, origins, header.size)
        rows, slots = np.nonzero(np.arange(header.upper_links) < counts[:, None])
        _require((levels[links[rows, slots]] >= heights[rows]).all(), "its graph is corrupt")
