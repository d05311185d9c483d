"""What a run does for each owner, in order."""

from collections.abc import Callable

from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction.fade import fade
from langgraph_souvenir.engine.compaction.generalise import generalise
from langgraph_souvenir.engine.compaction.link import link
from langgraph_souvenir.engine.compaction.retention import expire
from langgraph_souvenir.engine.compaction.run import Run
from langgraph_souvenir.engine.compaction.summarise import summarise

STEPS: dict[str, Callable[[Run, Owner], None]] = {
    "generalise": generalise,
    "summarise": summarise,
    "expire": expire,
    "link": lambda run, owner: run.counts.update(link(run.engine, owner, dry_run=run.dry_run)),
    "fade": lambda run, owner: run.counts.update(fade(run.engine, owner, dry_run=run.dry_run)),
}
