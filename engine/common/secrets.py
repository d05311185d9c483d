"""Redacts stored records again, with every copy of a secret that they hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from langgraph_souvenir.core.compaction.summaries import FIELD_TAG, THREAD_TAG, metadata_terms
from langgraph_souvenir.core.records import Metadata, Outdated, Record, Scalar
from langgraph_souvenir.core.redaction import Finding, Redactor
from langgraph_souvenir.core.redaction.detectors import findings
from langgraph_souvenir.core.text.terms import fold, spellings, terms

_NO_WORD = re.compile(r"(?=.*\d)(?=.*\D).{8,}|.{20,}", re.DOTALL)  # nobody says it by chance
_Secrets = dict[str, str]  # the type of each


class Cleaning:
    """Finds the secrets in one owner's records. `records` holds a clean copy of each that had one, by id.

    A detector often knows a password only by the sentence around it. So what is found in one record is
    also looked for, bare, in what was made from that record and in the turn after it; and if it is no
    ordinary word, everywhere.
    """

    def __init__(self, records: Sequence[Record], redactor: Redactor) -> None:
        self.types: defaultdict[str, set[str]] = defaultdict(set)
        self._redactor = redactor
        own = {record.id: self._found_in(record.text) for record in records}
        everywhere = {s: type for found in own.values() for s, type in found.items() if _NO_WORD.match(s)}
        self._secrets = {
            record_id: found | everywhere if found else everywhere
            for record_id, found in _spread(records, own).items()
        }
        self._reworded = [self._in_fields(record) for record in records]
        cleaned = map(self._in_key_terms, self._reworded)
        self.records = {new.id: new for new, old in zip(cleaned, records, strict=True) if new != old}

    def _found_in(self, text: str) -> _Secrets:
        return {text[found.start : found.end]: found.type for found in self._redactor.scan(text)}

    def _findings(self, record: Record, text: str) -> list[Finding]:
        found = self._redactor.scan(text)
        lowered = text.lower()
        for secret, type in self._secrets[record.id].items():
            if secret.lower() in lowered:
                bare = re.escape(secret) if _NO_WORD.match(secret) else rf"(?<!\w){re.escape(secret)}(?!\w)"
                found += (Finding(type, *match.span()) for match in re.finditer(bare, text, re.IGNORECASE))
        found = list(findings.outside_placeholders(text, findings.merge(found))) if found else []
        self.types[record.id].update(each.type for each in found)
        return found

    def _in_fields(self, record: Record) -> Record:
        def clean(text: str) -> str:
            return findings.replace(text, self._findings(record, text)) if text else text

        def in_metadata(key: str, value: Scalar) -> Scalar:
            text = str(value)
            named = self._redactor.scan(text, name=key)  # the key may be the only sign of a secret
            self.types[record.id].update(each.type for each in named)
            cleaned = clean(findings.replace(text, named))
            return value if cleaned == text else cleaned

        found = self._findings(record, record.text)
        text = findings.replace(record.text, found)

        def is_safe(label: str) -> bool:
            """Tell whether a label holds no secret, nor a piece of one that left the text."""
            gone = bool(found) and fold(label) in fold(record.text) and fold(label) not in fold(text)
            return not gone and clean(label) == label

        claim = record.claim
        if claim and not all(map(is_safe, (claim.subject, claim.attribute, claim.value))):
            claim = None
        return replace(
            record,
            text=text,
            outdated=tuple(_moved(old, found) for old in record.outdated),
            speaker=record.speaker and clean(record.speaker),
            category=clean(record.category),
            themes=tuple(filter(is_safe, record.themes)),
            entities=tuple(filter(is_safe, record.entities)),
            claim=claim,
            metadata=Metadata({k: in_metadata(k, value) for k, value in record.metadata.items()}),
            trace=tuple(
                replace(e, action=clean(e.action), actor=clean(e.actor), reason=clean(e.reason))
                for e in record.trace
            ),
            schedules=tuple(replace(each, card=clean(each.card)) for each in record.schedules),
        )

    @cached_property
    def _innocent_terms(self) -> set[str]:
        return {term for record in self._reworded for term in (*terms(record.text), *metadata_terms(record))}

    def _in_key_terms(self, record: Record) -> Record:
        """Drop the key terms that are stems or pieces of a secret, and stand in no clean text."""
        suspects = [
            t
            for t in record.key_terms
            if t not in self._innocent_terms and not t.startswith((THREAD_TAG, FIELD_TAG))
        ]
        if not suspects:
            return record
        secrets = self._secrets[record.id] | {
            s: t for term in suspects for s, t in self._found_in(term).items()
        }
        doomed = set()
        for secret, type in secrets.items():
            pieces = {form for forms in spellings(secret) for form in forms}
            if hits := {t for t in suspects if t in pieces or _overlap(t, fold(secret))}:
                self.types[record.id].add(type)
                doomed |= hits
        return replace(record, key_terms=tuple(term for term in record.key_terms if term not in doomed))


def _spread(records: Sequence[Record], own: dict[str, _Secrets]) -> dict[str, _Secrets]:
    """Give each record its own secrets, those of the turn before it, and those of its sources."""
    secrets = dict(own)
    turns = sorted((r for r in records if r.kind == "episodic"), key=lambda r: r.thread_id or "")
    for turn, reply in pairwise(turns):
        if turn.thread_id == reply.thread_id:
            secrets[reply.id] = own[turn.id] | own[reply.id]
    for record in sorted(records, key=lambda r: (r.level, r.kind != "episodic")):
        for source in record.sources:
            secrets[record.id] = secrets.get(source, {}) | secrets[record.id]
    return secrets


def _overlap(term: str, secret: str) -> bool:
    return min(len(term), len(secret)) >= 4 and (term in secret or secret in term)


def _moved(old: Outdated, found: Iterable[Finding]) -> Outdated:
    """Return where the stretch lies once the findings are placeholders."""
    start, end = old.start, old.end
    for each in found:
        length = len(findings.placeholder(each.type))
        if each.start < old.start:
            start += (length if each.end <= old.start else 0) - (min(each.end, old.start) - each.start)
        if each.start < old.end:
            end += length - (min(each.end, old.end) - each.start)
    return replace(old, start=start, end=end)
