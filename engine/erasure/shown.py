"""Traces the lines of a summary back to the sentences that they were made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langgraph_souvenir.core.compaction.lines import line_at, role_in
from langgraph_souvenir.core.passages import Span
from langgraph_souvenir.core.records import Origin, Record
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import terms

_NEW_TERMS = 2  # what a further sentence must add to count as a source of the same line
_COPIED = 0.9  # the share of a line's terms that the sentence it was copied from holds


class _Sentence(NamedTuple):
    record_id: str
    span: Span
    origin: Origin | None  # None in a model's prose
    terms: frozenset[str]


def shown_by(summary: Record, originals: Sequence[Record]) -> dict[str, list[Span]]:
    """Map the id of each original to its sentences that the summary shows.

    A copied line has one source. A model's sentence may draw on several, so sources are taken, best first,
    while each explains more of its words. A sentence that was said twice counts both times.
    """
    sentences = [sentence for record in originals for sentence in _sentences(record)]
    shown = defaultdict(list)
    for line in _sentences(summary):
        own = [s for s in sentences if None in (line.origin, s.origin) or s.origin == line.origin]
        unexplained, least = set(line.terms), min(_NEW_TERMS, len(line.terms)) or 1
        while own and len(unexplained) > (1 - _COPIED) * len(line.terms):
            best = max(own, key=lambda each: (len(each.terms & unexplained), -len(each.terms)))
            if len(best.terms & unexplained) < least:
                break
            unexplained -= best.terms
            for each in own:
                if each.terms == best.terms:
                    shown[each.record_id].append(each.span)
    return shown


def _sentences(record: Record) -> Iterator[_Sentence]:
    """Yield a record's sentences, without a summary's labels. A tool's run is one sentence."""
    if record.level:
        for span in sentence_spans(record.text):
            line = line_at(record, span)
            origin = role_in(line.voice) if line.voice else None
            yield _Sentence(record.id, span, origin, frozenset(terms(line.words)))
        return
    for start, end in [(0, len(record.text))] if record.origin == "tool" else sentence_spans(record.text):
        yield _Sentence(record.id, (start, end), record.origin, frozenset(terms(record.text[start:end])))
