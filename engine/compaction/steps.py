"""Runs the steps of compaction for one owner, in order."""

import logging
from collections.abc import Callable

from langgraph_souvenir.core.errors import StoreError, cause_of
from langgraph_souvenir.core.pacing import long_job
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction.fade import fade
from langgraph_souvenir.engine.compaction.generalise import generalise
from langgraph_souvenir.engine.compaction.link import link
from langgraph_souvenir.engine.compaction.retention import expire
from langgraph_souvenir.engine.compaction.run import Run
from langgraph_souvenir.engine.compaction.summarise import summarise

logger = logging.getLogger("langgraph_souvenir")
STEPS: dict[str, Callable[[Run, Owner], None]] = {
    "generalise": generalise,
    "summarise": summarise,
    "expire": expire,
    "link": lambda run, owner: run.counts.update(link(run.engine, owner, dry_run=run.dry_run)),
    "fade": lambda run, owner: run.counts.update(fade(run.engine, owner, dry_run=run.dry_run)),
}


@long_job()
def compact_owner(run: Run, owner: Owner) -> None:
    """Compact one owner, unless another worker is doing so. A failure goes into the run's report."""
    try:
        with run.engine.repository.leases.hold(f"compact:{owner.key}", wait=False) as held:
            run.counts["owners" if held else "busy"] += 1
            if held:
                _run_steps(run, owner)
    except StoreError as error:
        run.fail(owner, "lease", error)


def _run_steps(run: Run, owner: Owner) -> None:
    """Run the steps in order. Each counts on those before it, so a failure ends the owner's turn."""
    for name, step in STEPS.items():
        if run.stopping():
            return
        try:
            step(run, owner)
        except Exception as error:  # noqa: BLE001  One owner's failure must not stop the others.
            logger.warning("Compaction failed for an owner, at %s: %s", name, cause_of(error))
            run.fail(owner, name, error)
            return
