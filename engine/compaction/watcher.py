"""Finds the owners who have gone idle or have a backlog, without loading everyone each time."""

from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common.engine import Engine

_RETRY = 3_600  # seconds after which what a run left behind counts as waiting again


@dataclass(slots=True)
class _Seen:
    token: str | None = None
    revision: object = None
    times: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # of the hot episodes, in order
    served: tuple[float, float] = (-np.inf, -np.inf)  # the time of the last run, and its cutoff
    left: int | None = 0  # old episodes that this run left hot; None until they are counted


class Watcher:
    def __init__(
        self, engine: Engine, older_than: timedelta, idle: timedelta | None, backlog: int | None
    ) -> None:
        self._engine = engine
        self._older_than = older_than.total_seconds()
        self._idle = np.inf if idle is None else idle.total_seconds()
        self._backlog = backlog or np.inf
        self._seen: dict[Owner, _Seen] = {}

    def due(self) -> list[Owner]:
        """Return the owners to compact now, and count them as served."""
        heads = self._engine.repository.owner_versions()
        self._seen = {owner: self._seen.get(owner) or _Seen() for owner in heads}
        now, due = self._engine.now().timestamp(), []
        for owner, seen in self._seen.items():
            try:
                self._look(owner, seen, heads[owner])
            except (StoreError, ValueError, KeyError, TypeError):
                continue  # one unreadable memory must not hide the others
            if self._is_due(seen, now):
                seen.served, seen.left = (now, now - self._older_than), None
                due.append(owner)
        return due

    def _look(self, owner: Owner, seen: _Seen, token: str) -> None:
        """Read the episodes' times again if the token or the revision shows a write."""
        repository = self._engine.repository
        if token != seen.token or repository.revision(owner) not in (None, seen.revision):
            with repository.read(owner) as stored:
                seen.times, seen.token, seen.revision = (
                    stored.episode_times(),
                    token,
                    repository.revision(owner),
                )

    def _is_due(self, seen: _Seen, now: float) -> bool:
        served_at, served_cutoff = seen.served
        if seen.left is None:
            seen.left = int(seen.times.searchsorted(served_cutoff, "right"))
        waiting = int(seen.times.searchsorted(now - self._older_than, "right"))
        new = waiting - seen.left
        if (waiting if now - served_at >= _RETRY else new) >= self._backlog:
            return True
        if new <= 0 or now - seen.times[-1] < self._idle:
            return False
        # Compact them twice: as they go idle, and when all they said is old enough. Not in between.
        return bool(served_at < seen.times[-1] + self._idle or waiting == len(seen.times))
