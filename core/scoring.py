"""The four-part score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache
from typing import Self

from langgraph_souvenir.core.records import Record

_HALF_LIFE = 30 * 86_400


@dataclass(frozen=True, slots=True)
class Weights:
    relevance: float = 0.4
    recency: float = 0.2
    frequency: float = 0.2
    importance: float = 0.2

    @classmethod
    def of(cls, changes: Mapping[str, float] | None) -> Self:
        """Return the defaults, with the named weights changed."""
        names = [field.name for field in fields(cls)]
        if changes is not None and not isinstance(changes, Mapping):
            raise TypeError('weights must be a mapping, such as {"relevance": 0.6, "recency": 0.1}.')
        for name, weight in (changes or {}).items():
            if name not in names:
                raise ValueError(f"There is no weight {name!r}. The weights are {', '.join(names)}.")
            if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
                raise ValueError(f"The weight of {name} must be a number of 0 or more, not {weight!r}.")
        return cls(**(changes or {}))

    def parts(self, record: Record, relevance: float, uses: int, now: datetime) -> dict[str, float]:
        """Return the weighted terms of a record's score. Saying a thing again counts as a use of it."""
        # From when it was last said: counted from the last recall, recency would feed on itself.
        age = (now - record.last_said_at).total_seconds()
        return {
            "relevance": self.relevance * relevance,
            "recency": self.recency * 0.5 ** (age / _HALF_LIFE) if age > 0 else self.recency,
            "frequency": self.frequency * frequency(uses + record.mentions - 1),
            "importance": self.importance * record.importance,
        }


@lru_cache
def frequency(uses: int) -> float:
    return min(1.0, math.log(uses + 1) / 5)


def tokens(text: str) -> int:
    """Estimate a text's tokens without a tokenizer: four bytes each, which also suits wide scripts."""
    return len(text.encode(errors="replace")) // 4 + 1
