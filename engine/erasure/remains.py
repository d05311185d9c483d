"""What may remain of a fact or a summary once some of its evidence is erased."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from langgraph_souvenir.core.compaction.lines import role_in
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.passages import Span, Statement, without
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.write.outdate import LEAST_OCCASIONS, is_anothers_line, voice_at


def still_stands(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> bool:
    """Whether the evidence that is left supports the fact without that which is erased."""
    if not left:
        return False
    if fact.origin == "user":
        return not check_grounding(fact.text, left, participants=[fact.speaker] if fact.speaker else [])
    # A lesson or a guess has words of its own, so only those that it took from its evidence count.
    if not (_terms_of(erased) - _terms_of(left)).isdisjoint(terms(fact.text)):
        return False
    if fact.origin == "inferred":
        return len(left) >= LEAST_OCCASIONS
    return bool({source.thread_id for source in left} - {source.thread_id for source in erased})


def unlabelled(fact: Record, erased: Sequence[Record], left: Sequence[Record]) -> Record:
    """A model may label a fact with a word from elsewhere in its message."""
    lost = _terms_of(erased) - _terms_of([fact, *left])
    return replace(
        fact,
        themes=tuple(theme for theme in fact.themes if lost.isdisjoint(terms(theme))),
        entities=tuple(name for name in fact.entities if lost.isdisjoint(terms(name))),
    )


def stated_in(summary: Record, statement: Statement, expired: Collection[str]) -> list[Span]:
    """Where retention has deleted its episodes, a summary's lines stand for the message and its reply."""
    text, fact = summary.text, statement.fact
    is_evidence = any(source in expired for source in fact.sources)
    spans = statement.in_evidence(text) if is_evidence else statement.in_any(text)
    spans = [span for span in spans if not is_anothers_line(summary, span, fact)]
    if expired and (spans or is_evidence):
        replies = [span for span in sentence_spans(text) if role_in(voice_at(summary, span)) != "user"]
        rest = without(text, spans + replies)
        spans += [span for span in statement.in_reply(text, rest) if span in replies]
    return spans


def _terms_of(records: Sequence[Record]) -> set[str]:
    return {term for record in records for term in terms(record.text)}
