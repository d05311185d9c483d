"""LangGraph's filters on values and its conditions on namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

Test = Callable[[Any], bool]
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def compiled(wanted: Any) -> Test:
    """Turn a filter into a test. A bad one raises here, and so on an empty store too."""
    if isinstance(wanted, Mapping):
        if not all(isinstance(name, str) for name in wanted):
            raise TypeError("A filter's keys must be strings.")
        if any(name.startswith("$") for name in wanted):
            tests = [_operator(name, operand) for name, operand in wanted.items()]
            return lambda value: all(test(value) for test in tests)
        fields = {name: compiled(each) for name, each in wanted.items()}
        return lambda value: (
            isinstance(value, dict) and all(test(_field(value, name)) for name, test in fields.items())
        )
    if isinstance(wanted, list | tuple):
        items = [compiled(each) for each in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(items)
            and all(test(each) for test, each in zip(items, value, strict=True))
        )
    return lambda value: bool(value == wanted)


def meets(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    if len(namespace) < size:
        return False
    labels = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=True))


def _field(value: Any, name: str) -> Any:
    """Return a value's field. `a.b` reaches into `a`, as in `SqliteStore`, unless a key has that name."""
    if name in value:
        return value[name]
    for step in name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _operator(name: str, operand: Any) -> Test:
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name not in _ORDERS:
        raise ValueError(f"Unsupported operator {name!r}. A filter takes $eq, $ne, {', '.join(_ORDERS)}.")
    return lambda value: _in_order(_ORDERS[name], value, operand)


def _in_order(order: Callable[[Any, Any], bool], value: Any, operand: Any) -> bool:
    """Compare numbers as numbers, and other strings (ISO dates) as text. Anything else does not match."""
    if isinstance(value, int | float) and isinstance(operand, int | float):
        return order(value, operand)
    try:
        return order(float(value), float(operand))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(operand, str) and order(value, operand)
