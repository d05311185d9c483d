"""Souvenir's own export: every record of one owner, as versioned JSON."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import TypeAdapter, ValidationError

from langgraph_souvenir.core.limits import check_metadata, check_scope
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.serial import to_json
from langgraph_souvenir.engine.write.restore import Centroids
from langgraph_souvenir.files.display import UNSAFE
from langgraph_souvenir.files.readers.found import Place, Values
from langgraph_souvenir.stores.repository import check_storable

FORMAT = "souvenir"
VERSION = 2  # 1 had no scopes, expiry or metadata
_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_FIELDS = {field.name for field in fields(Record)}
_MOST = 2**30


@dataclass(frozen=True, slots=True)
class Archive:
    """The contents of an export."""

    owner: Owner
    records: list[Record]
    centroids: Centroids


def archive_lines(archive: Archive, now: datetime) -> Iterator[str]:
    """Yield the export with one record a line, so that two exports can be compared with `diff`."""
    owner = {"type": archive.owner.type, "name": archive.owner.name}
    head = {"format": FORMAT, "version": VERSION, "exported_at": now.isoformat(), "owner": owner}
    if archive.centroids.vectors:
        head |= {"embedder": archive.centroids.embedder, "centroids": archive.centroids.vectors}
    yield _dumped(head).removesuffix("}") + ', "records": ['
    for number, record in enumerate(archive.records, 1):
        yield _dumped(to_json(record)) + ("," if number < len(archive.records) else "")
    yield "]}"


def is_archive(value: object) -> bool:
    return isinstance(value, dict) and value.get("format") == FORMAT


def read_archive(data: Mapping[str, Any], place: Place) -> Archive:
    """Read and check a whole export, so that a bad one is refused before anything is written."""
    version = _valid(int, data.get("version"), place.at("version"))
    if version > VERSION:
        raise place.error(f"an export of version {version}; this reads up to {VERSION}. Upgrade Souvenir.")
    owner = _valid(Owner, data.get("owner"), place.at("owner"))
    records = [_record(item, owner, here) for item, here in _listed(data.get("records"), place)]
    _check_together(records, place)
    vectors = _valid(dict[str, list[float]], data.get("centroids", {}), place.at("centroids"))
    return Archive(owner, records, Centroids(str(data.get("embedder")), vectors))


def _listed(records: object, place: Place) -> Values:
    """Yield each record with its place. Those of a large export come one at a time from the file."""
    items = (item for item, _ in records) if isinstance(records, Iterator) else None
    for number, item in enumerate(items or _valid(list[Any], records, place.at("records")), 1):
        yield item, place.at(f"record {number}")


def _dumped(value: object) -> str:
    """Return JSON with readable letters. What could steer a terminal, or is not Unicode, is escaped."""
    return UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1], json.dumps(value, ensure_ascii=False))


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _valid(shape: Any, value: object, place: Place) -> Any:
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    field = ".".join(map(str, first["loc"]))
    raise (place.at(place.quoted(field)) if field else place).error(f"{first['msg'].rstrip('.')}.")


def _record(item: object, owner: Owner, place: Place) -> Record:
    record: Record = _valid(Record, item, place)
    if isinstance(item, dict) and (unknown := item.keys() - _FIELDS):
        raise place.error(
            f"unknown field {place.quoted(min(unknown))}. A later Souvenir may have written it."
        )
    try:
        metadata = check_metadata("metadata", record.metadata)
        record = replace(record, scope=check_scope(record.scope), metadata=metadata)
        check_storable(record)
        problem = next(_problems(record, owner), None)
    except (TypeError, ValueError) as error:
        problem = str(error)
    if problem:
        raise place.error(problem)
    place.keep(record.text)
    return record


def _problems(record: Record, owner: Owner) -> Iterator[str]:
    times = [record.occurred_at, record.said_at, record.last_said_at, record.valid_until, record.last_used_at]
    times += [*(e.at for e in record.trace), *(o.since for o in record.outdated)]
    times += [record.expires_at, *(schedule.due_at for schedule in record.schedules)]
    numbers = [*(link.weight for link in record.links), *(schedule.ease for schedule in record.schedules)]
    counts = [record.level, record.uses, record.mentions - 1, record.position]
    if not _ID.fullmatch(record.id):
        yield "an id is made of up to 100 letters, digits, dashes and underscores."
    if record.owner != owner:
        yield "it belongs to another owner than the file names. To change the owner, import with --user."
    if not record.text.strip() or not record.trace:
        yield "a record needs a text and a trace."
    if not 0 <= record.importance <= 1:
        yield "importance must be from 0 to 1."
    if not all(0 <= count < _MOST for count in counts) or not all(map(math.isfinite, numbers)):
        yield "a count or a weight is out of range."
    if not all(time is None or (time.tzinfo and 1 < time.year < 9999) for time in times):
        yield "every time needs a zone, as in 2024-03-05T14:30:00+00:00."
    if not all(0 <= old.start <= old.end <= len(record.text) for old in record.outdated):
        yield '"outdated" points outside the text.'


def _check_together(records: Sequence[Record], place: Place) -> None:
    sources = {record.id: record.sources for record in records}
    if len(sources) < len(records):
        raise place.error("two records have the same id.")
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        raise place.error(f"record {error.args[1][0]} is derived from itself.") from None
