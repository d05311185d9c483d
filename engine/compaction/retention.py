"""Deletes archived episodes once their time is up. Facts and summaries stay."""

from collections.abc import Sequence

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction.summaries import THREAD_TAG, key_terms_of, thread_tag
from langgraph_souvenir.core.records import Owner, Record, revised
from langgraph_souvenir.engine.compaction.run import Run
from langgraph_souvenir.engine.compaction.walking import TRANSACTION_SIZE
from langgraph_souvenir.stores.transaction import Transaction


def expire(run: Run, owner: Owner) -> None:
    if run.policy.retention is None:
        return
    expired = [record.id for record in run.engine.repository.scan(owner, "cold") if _is_expired(run, record)]
    if run.dry_run:
        run.counts["deleted"] += len(expired)
        return
    for number, batch in enumerate(batches(expired, TRANSACTION_SIZE)):
        if run.stopping():
            return
        with run.engine.repository.write(owner) as transaction:
            episodes = [record for record in transaction.get(batch).values() if _is_expired(run, record)]
            transaction.erase(episode.id for episode in episodes)
            _drop_key_terms(run, transaction, episodes)
        run.counts["deleted"] += len(episodes)
        run.progress("expire", number * TRANSACTION_SIZE + len(batch), len(expired))


def _is_expired(run: Run, record: Record) -> bool:
    return record.status == "archived" and run.is_expired(record)


def _drop_key_terms(run: Run, transaction: Transaction, deleted: Sequence[Record]) -> None:
    """Remove the words of deleted episodes from the key terms of the summaries above them.

    Their thread is noted instead, so that `forget_thread` can still find what was said in it.
    """
    event = run.event("trimmed", "episodes under it passed the retention period")
    changed = deleted
    while changed := list(
        transaction.get(sorted({record.parent for record in changed if record.parent})).values()
    ):
        for summary in changed:
            tags = [term for term in summary.key_terms if term.startswith(THREAD_TAG)]
            tags += [thread_tag(episode.thread_id) for episode in deleted if episode.parent == summary.id]
            left = key_terms_of(list(transaction.get(summary.sources).values()))
            transaction.update(revised(summary, event, key_terms=tuple(dict.fromkeys([*tags, *left]))))
