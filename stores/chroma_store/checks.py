"""Refuses a bad operation or setting before any of its batch is done."""

import math
from collections.abc import Mapping
from typing import Any

from langgraph.store.base import GetOp, InvalidNamespaceError, ListNamespacesOp, Op, PutOp, SearchOp

MAX_ADDRESS_CHARACTERS = 4_000


def check_op(op: Op) -> None:
    if isinstance(op, GetOp | PutOp):
        _check_labels(op.namespace)
        if not isinstance(op.key, str):
            raise TypeError(f"A key must be a string, not {type(op.key).__name__}.")
        if len(op.key) + sum(map(len, op.namespace)) > MAX_ADDRESS_CHARACTERS:
            raise ValueError(
                f"A namespace and its key may have {MAX_ADDRESS_CHARACTERS:,} characters in all."
            )
        if isinstance(op, PutOp):
            check_minutes("ttl", op.ttl)
            check_fields("index", op.index or None)
    elif isinstance(op, SearchOp):
        _check_labels(op.namespace_prefix)
        _check_counts(limit=op.limit, offset=op.offset)
        if not isinstance(op.filter, Mapping | None) or not isinstance(op.query, str | None):
            raise TypeError("A search takes a dict as its filter and a string as its query.")
    elif isinstance(op, ListNamespacesOp):
        _check_counts(limit=op.limit, offset=op.offset, max_depth=op.max_depth or 0)
        for condition in op.match_conditions or ():
            _check_labels(condition.path)
            if condition.match_type not in ("prefix", "suffix"):
                raise ValueError(f"A match_type is prefix or suffix, not {condition.match_type!r}.")
    else:
        raise ValueError(f"Unknown operation type: {type(op).__name__}.")


def check_options(name: str, given: object, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{name} must be a dict with some of the keys {', '.join(known)}.")
    if unknown := [key for key in given or () if key not in known]:
        raise ValueError(f"{name} has no option {unknown[0]!r}. It takes {', '.join(known)}.")
    return dict(given or {})


def check_minutes(name: str, minutes: object) -> None:
    if minutes is not None and not (isinstance(minutes, int | float) and 0 <= minutes < math.inf):
        raise ValueError(f"{name} must be a number of minutes, or None; not {minutes!r}.")


def check_fields(name: str, fields: object) -> None:
    if fields is not None and not (
        isinstance(fields, list | tuple) and all(isinstance(f, str) for f in fields)
    ):
        raise TypeError(f'{name} must be a list of paths, such as ["text"].')


def _check_labels(labels: object) -> None:
    if not isinstance(labels, tuple | list):
        raise InvalidNamespaceError(
            f'A namespace is a tuple, such as ("docs",); not {type(labels).__name__}.'
        )
    if not all(
        isinstance(label, str) and label and "." not in label and "\0" not in label for label in labels
    ):
        raise InvalidNamespaceError("Namespace labels must be strings, not empty, without periods or NUL.")


def _check_counts(**counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < 0:
            raise ValueError(f"{name} must be a whole number, 0 or more; not {count!r}.")
