"""Turns old episodes into summaries, and old summaries into higher ones. Their sources are archived."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction.chains import Chain, episode_chains, summary_chains
from langgraph_souvenir.core.compaction.extractive import NOTHING, extract_summary
from langgraph_souvenir.core.compaction.prose import UnsupportedSummaryError, write_summary
from langgraph_souvenir.core.compaction.summaries import summary_of
from langgraph_souvenir.core.llm import ModelError
from langgraph_souvenir.core.pacing import paced
from langgraph_souvenir.core.records import Owner, Record, revised
from langgraph_souvenir.engine.compaction.run import READ_AT_ONCE, Run
from langgraph_souvenir.stores.embedding.embedder import Vector, centroid
from langgraph_souvenir.stores.transaction import Transaction

_CHAINS_PER_TRANSACTION = 4  # they fit one atomic request, during which other users' turns wait
_TOPIC = "unsummarised"  # the chains that the model failed on, by their first record
_MOST_NOTED = 2_000


@dataclass(frozen=True, slots=True)
class _Written:
    summary: Record
    sources: Chain
    vector: Vector


def summarise(run: Run, owner: Owner) -> None:
    """Summarise level by level, until no level has enough that is old."""
    with run.engine.repository.read(owner) as stored:
        ids = stored.ids("episode", said_by=run.cutoff) + stored.ids("summary")
    records = run.read(owner, ids)
    free = [record for record in records if _is_free(record)]
    _archive_again(run, owner, [record.id for record in free if record.parent])
    vectors = _vectors(run, owner, [record.id for record in free if not record.parent])
    free = [record for record in free if record.id in vectors]
    failed_before = (
        run.engine.repository.metadata.get(_TOPIC, owner=owner) or [] if run.model and free else []
    )
    failed: list[str] = list(failed_before)
    level = 0
    while free and not run.stopping():
        peers = [record for record in free if record.level == level]
        if level:
            chains = list(summary_chains(peers, vectors, run.now, run.policy.older_than))
        else:
            chains = list(paced(episode_chains(peers, vectors)))
        made = _summarise_all(run, owner, chains, vectors, failed)
        vectors |= {each.summary.id: each.vector for each in made}
        free = [record for record in free if record.level > level] + [each.summary for each in made]
        records += [each.summary for each in made]
        level += 1
    run.counts["levels"] = max([run.counts["levels"], *(record.level for record in records)])
    if failed != failed_before:
        run.note(owner, _TOPIC, failed[-_MOST_NOTED:])


def _vectors(run: Run, owner: Owner, ids: Sequence[str]) -> dict[str, Vector]:
    run.engine.vectors.finish_for(owner)
    vectors: dict[str, Vector] = {}
    for batch in batches(ids, READ_AT_ONCE):
        with run.engine.repository.read(owner) as stored:
            vectors |= stored.vectors(batch)
    return vectors


def _is_free(record: Record) -> bool:
    """Tell whether a record may be summarised. One with an expiry may not: its summary would outlive it."""
    statuses = ("active",) if record.level else ("active", "superseded")
    return record.status in statuses and not (record.pinned or record.pending or record.expires_at)


def _archive_again(run: Run, owner: Owner, ids: Sequence[str]) -> None:
    """Put records that were pinned out of the archive, and are pinned no more, back under their summary."""
    if ids and not run.dry_run:
        with run.engine.repository.write(owner) as transaction:
            for record in filter(_is_free, transaction.get(ids).values()):
                transaction.update(
                    revised(record, run.event("archived", f"under {record.parent}"), status="archived")
                )
    run.counts["archived"] += len(ids)


def _summarise_all(
    run: Run, owner: Owner, chains: list[Chain], vectors: dict[str, Vector], failed: list[str]
) -> list[_Written]:
    """Summarise chains. Those that `failed` go last, so that they cannot use up every run's model calls."""
    turns = {record_id: turn for turn, record_id in enumerate(failed)}
    chains.sort(key=lambda chain: turns.get(chain[0].id, -1))
    made: list[_Written] = []
    done = 0
    # What a model wrote has been paid for, so it is stored at once.
    for batch in batches(chains, 1 if run.model else _CHAINS_PER_TRANSACTION):
        if run.stopping() or (run.model and run.model.spent):
            break
        written = [
            _Written(summary, chain, vector)
            for chain in batch
            if (summary := _write(run, owner, chain))
            if (vector := centroid([vectors[source.id] for source in chain])) is not None
        ]
        if run.model:
            failed[:] = [i for i in failed if i != batch[0][0].id] + ([] if written else [batch[0][0].id])
        made += written if run.dry_run or not written else _commit(run, owner, written)
        done += len(batch)
        run.progress("summarise", done, len(chains))
    archived = sum(len(each.sources) for each in made)
    run.counts.update(summaries=len(made), archived=archived, deferred=len(chains) - len(made))
    if run.dry_run:  # nothing was archived, so retention will not see these
        run.counts["deleted"] += sum(run.is_expired(source) for each in made for source in each.sources)
    return made


def _write(run: Run, owner: Owner, chain: Chain) -> Record | None:
    text, model = extract_summary(chain), run.model
    if text == NOTHING:
        return summary_of(chain, text, run.event("summarised", "nothing in it still holds"))
    if model and run.dry_run:
        model.usage = replace(model.usage, calls=model.usage.calls + 1)
    elif model:
        try:
            text = write_summary(model, chain)
        except (ModelError, UnsupportedSummaryError) as error:
            model.errors_in_a_row = model.errors_in_a_row + 1 if isinstance(error, ModelError) else 0
            run.fail(owner, "summarise", error)
            return None
        model.errors_in_a_row = 0
    how = "by the model" if model else "by extraction"
    return summary_of(chain, run.engine.redactor.redact(text), run.event("summarised", how))


def _commit(run: Run, owner: Owner, written: Iterable[_Written]) -> list[_Written]:
    with run.engine.repository.write(owner) as transaction:
        return [stored for each in written if (stored := _store(run, transaction, each))]


def _store(run: Run, transaction: Transaction, written: _Written) -> _Written | None:
    """Store a summary, unless a source has been erased, outdated or pinned since it was read."""
    current = transaction.get(source.id for source in written.sources)
    for source in written.sources:
        now = current.get(source.id)
        if now is None or not _is_free(now) or now.parent or now.outdated != source.outdated:
            return None
    summary = written.summary
    if transaction.known([summary.id]):
        summary = replace(summary, id=transaction.free_id(summary.id))
    summary = transaction.add(summary, written.vector)
    event = run.event("archived", f"under {summary.id}")
    for source in current.values():
        transaction.update(revised(source, event, status="archived", parent=summary.id))
    return replace(written, summary=summary)
