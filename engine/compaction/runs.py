"""Keeps the reports of the latest compaction runs in the store."""

from collections.abc import Mapping
from typing import Any

from langgraph_souvenir.engine.common.engine import Engine

_TOPIC = "compaction"
_KEPT = 100
_FAILURES_KEPT = 5


def recent_runs(engine: Engine) -> list[dict[str, Any]]:
    """Return the reports, newest first. Each also has `at`, an ISO time, and `failed`, a count."""
    return list(engine.repository.metadata.get(_TOPIC) or [])


def keep_run(engine: Engine, report: Mapping[str, Any]) -> None:
    """Store a report without the names of owners, since erasing a user does not look here."""
    failures = [{"step": each["step"], "error": each["error"][:160]} for each in report["failures"]]
    entry = {"at": engine.now().isoformat(), **report}
    entry |= {"failed": len(failures), "failures": failures[:_FAILURES_KEPT]}
    with engine.repository.leases.hold(_TOPIC):
        engine.repository.metadata.put(_TOPIC, [entry, *recent_runs(engine)][:_KEPT])
