"""The limits on arguments, and the checks that enforce them before any work is done."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, time

from langgraph_souvenir.core.records import Metadata

MAX_MESSAGE_CHARACTERS = 1_000_000
MAX_FACT_CHARACTERS = 10_000
MAX_MESSAGES = 100_000
MAX_K = 1_000
MAX_NAME_CHARACTERS = 512
MAX_METADATA_KEYS, MAX_METADATA_CHARACTERS = 64, 8_000


def check_count(name: str, value: object, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= most:
        raise ValueError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
    return value


def check_share(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")


def check_text(name: str, text: object, most: int) -> str:
    """Check a text's type and length, and replace lone surrogates, which tokenizers and providers reject."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {type(text).__name__}.")
    if len(text) > most:
        raise ValueError(f"{name} has {len(text):,} characters; the limit is {most:,}. Send it in parts.")
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def check_names(name: str, values: object) -> list[str]:
    """Return one string or several as a list without repeats. A lone string is not read letter by letter."""
    if isinstance(values, str):
        return [values]
    try:
        names = list(values)  # type: ignore[call-overload]
    except TypeError:
        names = [values]
    if not all(isinstance(each, str) for each in names):
        raise TypeError(f"{name} must be a list of strings.")
    return list(dict.fromkeys(names))


def check_scope(scope: object) -> str | None:
    if scope is not None and not check_text("scope", scope, MAX_NAME_CHARACTERS).strip():
        raise ValueError("scope must not be blank. Leave it out for what holds everywhere.")
    return None if scope is None else str(scope)


def check_metadata(name: str, value: object) -> Metadata:
    """Return a flat mapping of strings to strings, finite numbers and booleans. None is an empty one."""
    if value is None:
        return Metadata()
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise TypeError(f'{name} must be a mapping with string keys, such as {{"source": "crm"}}.')
    for item in value.values():
        if not isinstance(item, str | int | float) or (isinstance(item, float) and not math.isfinite(item)):
            kind = type(item).__name__
            raise TypeError(f"The values of {name} must be strings, finite numbers or booleans, not {kind}.")
    size = sum(len(key) + len(str(item)) for key, item in value.items())
    if len(value) > MAX_METADATA_KEYS or size > MAX_METADATA_CHARACTERS:
        raise ValueError(
            f"{name} has {len(value):,} keys and {size:,} characters; the limits are "
            f"{MAX_METADATA_KEYS} and {MAX_METADATA_CHARACTERS:,}."
        )
    return Metadata(value)


def instant(name: str, value: object) -> datetime:
    """Return a date or a datetime as an aware datetime. One without a zone is taken as UTC."""
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, date):
        return datetime.combine(value, time(), UTC)
    raise TypeError(f"{name} must be a datetime, not {type(value).__name__}.")
