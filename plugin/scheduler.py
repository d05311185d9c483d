"""Compaction in the background of a long-lived process."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, timedelta, tzinfo
from typing import Any, Self

from langgraph_souvenir.core.errors import SouvenirError, cause_of
from langgraph_souvenir.core.limits import check_count
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction.run import Policy, check_period
from langgraph_souvenir.engine.compaction.watcher import Watcher
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.compaction import Compactor

logger = logging.getLogger("langgraph_souvenir")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_LONGEST_LOOK = timedelta(minutes=1)


class CompactionScheduler:
    """Runs compaction on any mix of triggers, one run at a time. A context manager.

    Args:
        memory: The memory to compact.
        every: Compacts everyone at this interval, first one interval after the start.
        cron: Compacts everyone at these times, as in a crontab: "0 3 * * *".
        idle: Compacts an owner who has said nothing for this long.
        backlog: Compacts an owner who has this many episodes that are old enough.
        timezone: That of `cron`.
        check_every: How often `idle` and `backlog` are looked at. By default a minute, or `idle` if shorter.
        on_report: Called with the report of each run, in the scheduler's thread.

    The other arguments are those of `compaction_graph`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        every: timedelta | None = None,
        cron: str | None = None,
        idle: timedelta | None = None,
        backlog: int | None = None,
        older_than: timedelta = timedelta(days=7),
        retention: timedelta | None = None,
        max_model_calls: int | None = None,
        timezone: tzinfo | str = UTC,
        check_every: timedelta | None = None,
        on_report: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        self._engine = engine_of(memory)
        self._policy = Policy(older_than, retention, max_model_calls)
        if on_report is not None and not callable(on_report):
            raise TypeError(f"on_report must be a function, not {type(on_report).__name__}.")
        self._on_report = on_report
        for name, period in (("every", every), ("idle", idle), ("check_every", check_every)):
            if period is not None and not check_period(name, period):
                raise ValueError(f"{name} must be longer than zero.")
        if backlog is not None:
            check_count("backlog", backlog, 10_000_000)
        everyone = self._engine.repository.owners
        self._jobs: list[tuple[Callable[[], Any], Callable[[], list[Owner]]]] = []
        if every is not None:
            self._jobs.append((lambda: _interval(every), everyone))
        if cron is not None:
            trigger = _cron(cron, timezone)
            self._jobs.append((lambda: trigger, everyone))
        if idle or backlog:
            pace = check_every or min(idle or _LONGEST_LOOK, _LONGEST_LOOK)
            self._jobs.append((lambda: _interval(pace), Watcher(self._engine, older_than, idle, backlog).due))
        if not self._jobs:
            raise ValueError(
                'Say when to compact: pass every, cron, idle or backlog, as in cron="0 3 * * *".'
            )
        self._scheduler: Any = None
        self._stopping = threading.Event()
        self._switch = threading.Lock()
        self._worker: threading.Thread | None = None
        self._one_run = threading.Lock()

    def start(self) -> Self:
        """Does nothing if it is running already."""
        from apscheduler.executors.debug import DebugExecutor
        from apscheduler.schedulers.background import BackgroundScheduler

        with self._switch:
            if self._scheduler is None:
                self._stopping = threading.Event()
                # Jobs run in the scheduler's own daemon thread: in turn, and without holding up an exit.
                scheduler = BackgroundScheduler(
                    executors={"default": DebugExecutor()},
                    job_defaults={"coalesce": True, "misfire_grace_time": None},
                    timezone=UTC,
                )
                for trigger, choose in self._jobs:
                    scheduler.add_job(self._run, trigger(), [choose, self._stopping], name="compaction")
                scheduler.start()
                self._scheduler = scheduler
        return self

    def stop(self) -> None:
        """Waits for the summary that is being written. The next run takes up the rest."""
        with self._switch:
            scheduler, self._scheduler = self._scheduler, None
            self._stopping.set()
        if scheduler is None:
            return
        if threading.current_thread() is self._worker:  # from `on_report`: a thread cannot wait for itself
            threading.Thread(target=scheduler.shutdown, daemon=True).start()
        else:
            scheduler.shutdown()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, choose: Callable[[], list[Owner]], stopping: threading.Event) -> None:
        with self._one_run:
            self._worker = threading.current_thread()
            if self._engine.repository.closed.is_set():
                self.stop()
            try:
                if stopping.is_set() or not (owners := choose()):
                    return
                graph = Compactor(self._engine, self._policy, lambda: owners, stopping).graph()
                report = graph.invoke({})["report"]
            except SouvenirError as error:
                logger.warning("A compaction run failed, and will be tried again: %s", cause_of(error))
                return
        if self._on_report:
            self._on_report(report)


def _interval(period: timedelta) -> Any:
    from apscheduler.triggers.interval import IntervalTrigger

    return IntervalTrigger(seconds=period.total_seconds(), timezone=UTC)


def _cron(line: str, timezone: tzinfo | str) -> Any:
    """APScheduler counts days from Monday and wants both day fields to match. A crontab does neither."""
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger

    try:
        minute, hour, day, month, weekday = line.split()
        weekdays = ",".join(_DAYS[n % 7] for part in weekday.lower().split(",") for n in _weekdays(part))
        either = not day.startswith("*") and not weekday.startswith("*")
        days = [(day, "*"), ("*", weekdays)] if either else [(day, weekdays)]
        fields = {"minute": minute, "hour": hour, "month": month, "timezone": timezone}
        return OrTrigger([CronTrigger(day=a, day_of_week=b, **fields) for a, b in days])
    except KeyError:
        raise ValueError(f'timezone must name a zone, such as "Europe/Paris", not {timezone!r}.') from None
    except (ValueError, AttributeError) as error:
        raise ValueError(f'cron must have five valid fields, such as "0 3 * * *", not {line!r}.') from error


def _weekdays(part: str) -> range:
    span, _, step = part.partition("/")
    ends = [0, 6] if span == "*" else [_DAYS.index(n) if n in _DAYS else int(n) for n in span.split("-")]
    first, last = ends[0], 7 if (step and len(ends) == 1) or ends[-1] == 0 < ends[0] else ends[-1]
    if len(ends) > 2 or not 0 <= first <= last <= 7:
        raise ValueError(part)
    return range(first, last + 1, int(step or 1))
