"""Lets long jobs give way to turns.

Threads share one interpreter and one embedded Chroma, so a turn beside a busy job would wait at each of
its many steps. A job therefore pauses between its own steps while other threads use the store.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
_QUIET = 0.03  # seconds without a step, after which a turn is taken to have ended
_LONGEST_PAUSE = 0.3


@dataclass(slots=True)
class _Job:
    resumed_at: float = field(default_factory=time.monotonic)
    credit: float = 0.0  # seconds for which it may pause: no more than it has worked, so that it ends


@dataclass(slots=True)
class _Turns:
    steps: set[object] = field(default_factory=set)
    last_step_at: float = 0.0

    @property
    def are_active(self) -> bool:
        return bool(self.steps) or time.monotonic() - self.last_step_at < _QUIET


_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_turns = _Turns()


@contextmanager
def long_job() -> Iterator[None]:
    """Mark a block, or a function, as work that should give way, such as an import."""
    token = _job.set(_job.get() or _Job())
    try:
        yield
    finally:
        _job.reset(token)


@contextmanager
def step() -> Iterator[None]:
    """Wrap one use of the store. In a long job it may pause first; elsewhere it makes long jobs pause."""
    if job := _job.get():
        _give_way(job)
        yield
        return
    _turns.steps.add(mark := object())
    try:
        yield
    finally:
        _turns.last_step_at = time.monotonic()
        _turns.steps.discard(mark)


def paced(items: Iterable[T]) -> Iterator[T]:
    """Yield the items. In a long job, pause before each as `step` does: for loops that only compute."""
    job = _job.get()
    for item in items:
        if job:
            _give_way(job)
        yield item


def _give_way(job: _Job) -> None:
    paused_at = time.monotonic()
    job.credit = min(job.credit + paused_at - job.resumed_at, _LONGEST_PAUSE)
    while _turns.are_active and time.monotonic() - paused_at < job.credit:
        time.sleep(0.005)
    job.resumed_at = time.monotonic()
    job.credit -= job.resumed_at - paused_at
