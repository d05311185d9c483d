"""Deleting archived episodes once their time is up. Facts and summaries stay."""

from collections.abc import Sequence

from langgraph_souvenir.core.records import Owner, Record, revised
from langgraph_souvenir.core.sleep.summaries import key_terms_of
from langgraph_souvenir.stores.chroma.table import batches
from langgraph_souvenir.stores.draft import Draft
from langgraph_souvenir.stores.sleep.run import Run

_A_DRAFT = 100


def expire(run: Run, owner: Owner) -> None:
    if run.policy.retention is None:
        return
    with run.engine.library.reading(owner) as shelf:
        expired = [record.id for record in shelf.all("cold") if _is_expired(run, record)]
    if run.dry_run:
        run.counts["deleted"] += len(expired)
        return
    for number, batch in enumerate(batches(expired, _A_DRAFT)):
        if run.stopping():
            return
        with run.engine.writing(owner) as draft:
            episodes = [record for record in draft.get(batch).values() if _is_expired(run, record)]
            draft.erase(episode.id for episode in episodes)
            _drop_key_terms(run, draft, episodes)
        run.counts["deleted"] += len(episodes)
        run.progress("expire", number * _A_DRAFT + len(batch), len(expired))


def _is_expired(run: Run, record: Record) -> bool:
    is_old = run.policy.retention is not None and run.now - record.last_said_at >= run.policy.retention
    return is_old and record.kind == "episodic" and record.status == "archived" and not record.pinned


def _drop_key_terms(run: Run, draft: Draft, changed: Sequence[Record]) -> None:
    """The words of a deleted episode must not live on in the summaries above it."""
    event = run.event("trimmed", "episodes under it passed the retention period")
    while changed := list(draft.get({record.parent for record in changed if record.parent}).values()):
        for summary in changed:
            left = list(draft.get(summary.sources).values())
            draft.update(revised(summary, event, key_terms=key_terms_of(left)))
