"""Turns what recurs across episodes into one fact that cites them all."""

from collections.abc import Sequence
from dataclasses import replace

from langgraph_souvenir.core.compaction.recurrence import CATEGORY, recurring
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.passages import Statement
from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.engine.compaction.run import Run
from langgraph_souvenir.engine.write.learn import keep
from langgraph_souvenir.engine.write.reconcile import fact_from

_TOPIC = "generalised"
_LOOK_BACK = 600  # archived episodes that new ones are compared with
_MOST_EVIDENCE = 200


def generalise(run: Run, owner: Owner) -> None:
    """Infer facts from the old episodes, if any has become old enough since the last run."""
    repository = run.engine.repository
    position, cutoff = repository.metadata.get(_TOPIC, owner=owner) or (-1, run.cutoff)
    with repository.read(owner) as stored:
        old = stored.user_episodes(said_by=run.cutoff)
        if not any(place > position or said > cutoff for place, said in old.values()):
            return
        mark = [stored.last_position, run.cutoff]
        hot, fact_ids = list(old), stored.ids("fact")
        summary_ids = stored.ids("summary")
    archived = _latest_archived(run, owner, summary_ids)
    new = in_order(run.read(owner, hot))
    episodes = {episode.id: episode for episode in [*archived, *new]}
    facts = in_order(run.read(owner, fact_ids))
    known = [fact for fact in facts if fact.category == CATEGORY]
    found = [each for each in recurring(new, archived, known) if not _is_covered(each, facts, episodes)]
    if found and not run.dry_run:
        found = [each for each in found if _store(run, owner, each, episodes)]
    run.counts["facts"] += len({each.text for each in found} - {fact.text for fact in known})
    run.note(owner, _TOPIC, mark)


def _latest_archived(run: Run, owner: Owner, summary_ids: Sequence[str]) -> list[Record]:
    waiting = in_order(run.read(owner, summary_ids))
    episodes: list[Record] = []
    for _ in range(_LOOK_BACK // 4):
        if not waiting or len(episodes) >= _LOOK_BACK:
            break
        sources = run.read(owner, waiting.pop().sources)
        episodes += [source for source in sources if not source.level]
        waiting = in_order([*waiting, *(source for source in sources if source.level)])
    return in_order(episode for episode in episodes if episode.status == "archived")


def _is_covered(candidate: Candidate, facts: Sequence[Record], episodes: dict[str, Record]) -> bool:
    """Tell whether a fact, even an ended one, already stands for these episodes and these words."""
    cited, scope = set(candidate.sources), episodes[candidate.sources[0]].scope
    for fact in (fact for fact in facts if fact.scope == scope):
        shared = len(cited.intersection(fact.sources))
        if fact.text == candidate.text:
            covers = shared == len(cited)
        else:
            overlaps = 2 * shared > len(cited) or (shared > 0 and fact.valid_until is not None)
            covers = overlaps and bool(Statement(fact).in_evidence(candidate.text))
        if covers:
            return True
    return False


def _store(run: Run, owner: Owner, candidate: Candidate, read: dict[str, Record]) -> bool:
    """Store the fact, unless some of its evidence has been erased or outdated since it was read."""
    with run.engine.repository.write(owner) as transaction:
        evidence = list(transaction.get(cited := candidate.sources[-_MOST_EVIDENCE:]).values())
        if len(evidence) < len(cited) or any(each.outdated != read[each.id].outdated for each in evidence):
            return False
        fact = fact_from(candidate, evidence, "inferred", run.event("inferred", "said on several occasions"))
        keep(run.engine, transaction, replace(fact, mentions=len(evidence)))
    return True
