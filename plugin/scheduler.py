"""Compaction in the background of a long-lived process."""

import logging
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from typing import Any, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.limits import check_count
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction.run import Policy, check_period
from langgraph_souvenir.engine.compaction.watcher import Watcher
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.compaction import Compactor

logger = logging.getLogger("langgraph_souvenir")
_LONGEST_WAIT = timedelta(minutes=1)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True, slots=True)
class _Trigger:
    next_after: Callable[[datetime], datetime]
    owners: Callable[[], list[Owner]]


class CompactionScheduler:
    """Runs compaction on any mix of triggers, one run at a time. A context manager.

    Args:
        memory: The memory to compact.
        every: Compacts everyone at this interval, first one interval after the start.
        cron: Compacts everyone at these times, as in a crontab: "0 3 * * *" or "@daily".
        idle: Compacts an owner who has said nothing for this long.
        backlog: Compacts an owner who has this many episodes that are old enough.
        timezone: That of `cron`.
        check_every: How often `idle` and `backlog` are looked at. By default a minute, or `idle` if shorter.
        on_report: Called with the report of each run, in the scheduler's thread.

    The other arguments are those of `compaction_graph`.

    Raises:
        ValueError: If no trigger is given, or one is not valid.

    Example:
        with CompactionScheduler(memory, cron="0 3 * * *", timezone="Europe/Paris"):
            serve_requests()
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
        self._triggers: list[_Trigger] = []
        if every is not None:
            self._triggers.append(_Trigger(lambda now: now + every, everyone))
        if cron is not None:
            self._triggers.append(_Trigger(_cron(cron, timezone), everyone))
        if idle or backlog:
            pace = check_every or min(idle or _LONGEST_WAIT, _LONGEST_WAIT)
            watcher = Watcher(self._engine, older_than, idle, backlog)
            self._triggers.append(_Trigger(lambda now: now + pace, watcher.due))
        if not self._triggers:
            raise ValueError(
                'Say when to compact: pass every, cron, idle or backlog, as in cron="0 3 * * *".'
            )
        self._stopping = threading.Event()
        self._switch = threading.Lock()
        self._thread: threading.Thread | None = None
        self._one_run = threading.Lock()  # a thread that stopped itself may outlive the next start

    def start(self) -> Self:
        """Start the scheduler's thread, unless it is running already."""
        with self._switch:
            if self._thread is None:
                self._stopping = threading.Event()
                self._thread = threading.Thread(
                    target=self._keep_running, args=[self._stopping], name="souvenir-scheduler", daemon=True
                )
                self._thread.start()
        return self

    def stop(self) -> None:
        """Stop, after the summary that is being written. The next run takes up the rest."""
        with self._switch:
            thread, self._thread = self._thread, None
            self._stopping.set()
        if thread and thread is not threading.current_thread():  # `on_report` may call this
            thread.join()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _keep_running(self, stopping: threading.Event) -> None:
        """Run each trigger when it is due. Times that pass during a run are made up for only once."""
        due = {trigger: trigger.next_after(datetime.now(UTC)) for trigger in self._triggers}
        while not self._engine.repository.closed.is_set():
            trigger = min(due, key=due.__getitem__)
            # A wait is cut short, since it does not count the time for which the machine is suspended.
            if stopping.wait(min(due[trigger] - datetime.now(UTC), _LONGEST_WAIT).total_seconds()):
                return
            if (now := datetime.now(UTC)) >= due[trigger] and not self._engine.repository.closed.is_set():
                due[trigger] = trigger.next_after(now)
                try:
                    self._run(trigger, stopping)
                except Exception as error:  # noqa: BLE001  The thread must outlive any one failure.
                    logger.warning("A compaction run failed, and will be tried again: %s", cause_of(error))

    def _run(self, trigger: _Trigger, stopping: threading.Event) -> None:
        with self._one_run:
            if not (owners := trigger.owners()):
                return
            graph = Compactor(self._engine, self._policy, lambda: owners, stopping).graph()
            report = graph.invoke({})["report"]
        if self._on_report:
            self._on_report(report)


def _cron(line: str, timezone: tzinfo | str) -> Callable[[datetime], datetime]:
    """Check a crontab's line, and return a function that gives its next time."""
    try:
        zone = timezone if isinstance(timezone, tzinfo) else ZoneInfo(timezone)
    except (KeyError, ValueError, TypeError, OSError):
        raise ValueError(f'timezone must name a zone, such as "Europe/Paris", not {timezone!r}.') from None
    try:
        minute, hour, day, month, weekday = _NICKNAMES.get(line.strip(), line).lower().split()
        weekday = re.sub(r"(?<!sun)(?<!0)-(sun|0)\b", "-7", weekday)  # as in sat-sun
        next_after = partial(_next_time, f"{minute} {hour} {day} {month} {weekday}", zone)
        next_after(datetime.now(UTC))
    except (CronSimError, ValueError, AttributeError, StopIteration) as error:
        raise ValueError(f'cron must have five valid fields, such as "0 3 * * *", not {line!r}.') from error
    return next_after


def _next_time(line: str, zone: tzinfo, now: datetime) -> datetime:
    """Return the next time in UTC. In an hour that the clocks repeat, cronsim may name one that is past."""
    times = (time.astimezone(UTC) for time in CronSim(line, now.astimezone(zone)))
    return next(time for time in times if time > now)
