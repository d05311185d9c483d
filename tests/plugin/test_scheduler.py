import queue
import threading
from datetime import UTC, datetime, timedelta

import pytest

from langgraph_souvenir import CompactionScheduler
from langgraph_souvenir.engine.compaction.steps import STEPS
from langgraph_souvenir.engine.compaction.watcher import Watcher
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.scheduler import _cron
from tests.support.basics import day
from tests.support.compaction import chat, summaries
from tests.support.servers import eventually

SOON = timedelta(milliseconds=20)
PATIENCE = 30


def names(watcher):
    return [owner.name for owner in watcher.due()]


@pytest.mark.parametrize("trigger", [{"every": SOON}, {"idle": SOON}, {"backlog": 8, "check_every": SOON}])
def test_each_trigger_compacts_and_stops_cleanly(memory, clock, trigger):
    chat(memory)
    clock.now = day(10)
    reports = queue.Queue()
    with CompactionScheduler(memory, **trigger, on_report=reports.put) as scheduler:
        assert reports.get(timeout=PATIENCE)["summaries"] == 1
    assert "souvenir-scheduler" not in [thread.name for thread in threading.enumerate()]
    scheduler.stop()


def test_runs_never_overlap_and_a_failure_stops_nothing(memory, clock, monkeypatch):
    for name in ("ann", "bob"):
        chat(memory, user_id=name)
    clock.now = day(10)
    reports = queue.Queue()

    def slow_and_failing(run, owner):
        threading.Event().wait(0.05)
        if owner.name == "ann":
            raise RuntimeError

    monkeypatch.setitem(STEPS, "generalise", slow_and_failing)
    with CompactionScheduler(memory, every=SOON, idle=SOON, on_report=reports.put):
        seen = [reports.get(timeout=PATIENCE) for _ in range(4)]
    assert [(report["busy"], len(report["failures"])) for report in seen] == [(0, 1)] * 4
    assert summaries(memory, "bob")


def test_stop_ends_a_run_early_and_a_restart_takes_it_up(memory, clock, monkeypatch):
    chat(memory)
    clock.now = day(10)
    started, reports = threading.Event(), queue.Queue()

    def until_stopped(run, owner):
        started.set()
        while not run.stopping():
            threading.Event().wait(0.01)

    scheduler = CompactionScheduler(memory, every=SOON, on_report=reports.put)
    with monkeypatch.context() as patch:
        patch.setitem(STEPS, "generalise", until_stopped)
        with scheduler:
            assert started.wait(PATIENCE)
    assert reports.get_nowait()["summaries"] == 0
    with scheduler:
        assert reports.get(timeout=PATIENCE)["summaries"] == 1


def test_it_can_be_stopped_from_its_own_callback(memory):
    chat(memory)
    stopped = threading.Event()
    scheduler = CompactionScheduler(memory, every=SOON, on_report=lambda _: (scheduler.stop(), stopped.set()))
    scheduler.start()
    assert stopped.wait(PATIENCE)
    eventually(lambda: "souvenir-scheduler" not in [thread.name for thread in threading.enumerate()])


def test_it_ends_with_its_memory(memory):
    CompactionScheduler(memory, every=SOON).start()
    memory.close()
    assert eventually(lambda: "souvenir-scheduler" not in [thread.name for thread in threading.enumerate()])


def test_an_owner_is_due_once_each_time_they_go_idle(memory, clock):
    watcher = Watcher(engine_of(memory), timedelta(0), timedelta(hours=1), None)
    for number in (0, 1):
        clock.now = day(number)
        chat(memory, number)
        clock.advance(minutes=59)
        assert names(watcher) == []
        clock.advance(minutes=2)
        assert names(watcher) == ["ann"]
        assert names(watcher) == []


def test_a_backlog_counts_only_what_is_old_enough(memory, clock):
    watcher = Watcher(engine_of(memory), timedelta(days=7), None, 16)
    chat(memory, 0)
    chat(memory, 5)
    chat(memory, 0, user_id="bob")
    clock.now = day(8)
    assert names(watcher) == []
    clock.now = day(13)
    assert names(watcher) == ["ann"]
    assert names(watcher) == []
    clock.advance(hours=1)  # nothing was compacted, so it is tried again
    assert names(watcher) == ["ann"]


@pytest.mark.parametrize(
    ("line", "next_day"),
    [("0 3 * * *", 5), ("0 3 * * 0", 10), ("0 3 * * 7", 10), ("0 3 * * sat-sun", 9), ("0 3 20 * 3", 6)],
)
def test_cron_reads_days_as_a_crontab_does(line, next_day):
    monday = datetime(2024, 3, 4, 9, tzinfo=UTC)
    assert _cron(line, UTC)(monday) == datetime(2024, 3, next_day, 3, tzinfo=UTC)


@pytest.mark.parametrize("line", ["@daily", "0 */24 * * *"])
def test_cron_takes_what_a_crontab_takes(line):
    assert _cron(line, UTC)(datetime(2024, 3, 4, 9, tzinfo=UTC)) == datetime(2024, 3, 5, tzinfo=UTC)


def test_a_nightly_job_runs_once_when_the_clocks_change():
    next_after = _cron("30 2 * * *", "Europe/Paris")
    first = next_after(datetime(2024, 10, 26, 12, tzinfo=UTC))
    assert first == datetime(2024, 10, 27, 0, 30, tzinfo=UTC)
    for now in (first, first + timedelta(minutes=45)):
        assert next_after(now) == datetime(2024, 10, 28, 1, 30, tzinfo=UTC)
    assert next_after(datetime(2024, 3, 30, 12, tzinfo=UTC)) == datetime(2024, 3, 31, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Say when"),
        ({"every": 60}, "every must be a timedelta"),
        ({"idle": timedelta(0)}, "longer than zero"),
        ({"backlog": 0}, "backlog"),
        ({"cron": "nightly"}, "five valid fields"),
        ({"cron": "0 25 * * *"}, "five valid fields"),
        ({"cron": "0 3 * * *", "timezone": "Mars/Olympus"}, "timezone"),
    ],
)
def test_bad_settings_are_named(memory, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        CompactionScheduler(memory, **options)
