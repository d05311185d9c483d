"""Runs the detectors over a text, and fails closed."""

import hashlib
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from cachetools import LRUCache

from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction.detectors import (
    assignments,
    cookies,
    foreign,
    nearby,
    personal,
    phones,
    prose,
    protocols,
    tables,
    tokens,
    vendors,
)
from langgraph_souvenir.core.redaction.detectors.findings import (
    TYPE_NAME,
    Finding,
    in_original,
    merge,
    outside_placeholders,
    replace,
)
from langgraph_souvenir.core.redaction.detectors.presidio import OWN_ENTITIES, PresidioFinder
from langgraph_souvenir.core.redaction.detectors.screen import Screen
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView

if TYPE_CHECKING:
    from presidio_analyzer import AnalyzerEngine

DEFAULT_ENTITIES = personal.ENTITIES
MAX_CHARACTERS = 10_000_000

_MAX_PASSES = 8
_CACHED_FINDINGS = 50_000  # A clean text counts as one.
_PROSE_FIELDS = ("content", "text", "messages")  # Such a name says nothing, so one scan serves all copies.
_SCREEN = Screen(
    trigger
    for detector in (protocols, cookies, personal, assignments, tables, prose, foreign, nearby)
    for trigger in detector.TRIGGERS
)
_cache_lock = threading.Lock()

Pattern = str | re.Pattern[str]
Detector = Callable[[TextView], Iterable[Finding]]


class Redactor:
    """Replaces secrets and personal data with typed placeholders. Thread-safe.

    Args:
        entities: The personal data to remove, by Presidio's names, and `FR_NIR`. Secrets are always removed.
        patterns: More regular expressions to remove, or a mapping from type name to expression. If one has
            a group named `secret`, only that group goes.
        allow: What to keep although it is detected: exact strings, or compiled expressions that match whole.
        analyzer: A Presidio `AnalyzerEngine` to ask for the entities, such as one with a language model.

    Raises:
        TypeError: An option is not a list, or holds the wrong type.
        ValueError: A pattern does not compile, its name is not in capitals, or an entity is unknown.

    Example:
        >>> Redactor().redact("My PIN is 4821")
        'My PIN is [REDACTED:PIN]'
    """

    def __init__(
        self,
        *,
        entities: Iterable[str] = DEFAULT_ENTITIES,
        patterns: Iterable[Pattern] | Mapping[str, Pattern] = (),
        allow: Iterable[Pattern] = (),
        analyzer: "AnalyzerEngine | None" = None,
    ) -> None:
        for option, value in (("entities", entities), ("patterns", patterns), ("allow", allow)):
            if isinstance(value, str | re.Pattern):
                raise TypeError(f"{option} takes a list: write {option}=[...], even for one item.")
        named = patterns.items() if isinstance(patterns, Mapping) else [("CUSTOM", p) for p in patterns]
        self._patterns = [_compile(type, pattern) for type, pattern in named]
        allowed = list(allow)
        if not all(isinstance(item, str | re.Pattern) for item in allowed):
            raise TypeError("allow takes strings and compiled regular expressions.")
        self._allowed_strings = {item for item in allowed if isinstance(item, str)}
        self._allowed_patterns = [item for item in allowed if isinstance(item, re.Pattern)]
        entities = frozenset(entities)
        # From the most specific to the least: where findings overlap, the first names the placeholder.
        self._detectors: list[Detector] = [
            vendors.find,
            protocols.find,
            cookies.find,
            personal.finder(entities),
            assignments.find,
            tables.find,
            prose.find,
            foreign.find,
            tokens.find,
            nearby.find,
        ]
        if "PHONE_NUMBER" in entities:
            self._detectors.append(phones.find)
        asks_presidio = analyzer is not None or not entities.issubset(OWN_ENTITIES)
        if asks_presidio:
            self._detectors.append(PresidioFinder(entities, analyzer))
        self._can_screen = not asks_presidio and not self._patterns  # Their triggers are unknown.
        self._scanned: LRUCache[bytes, tuple[Finding, ...]] = LRUCache(_CACHED_FINDINGS, _cost)

    def redact(self, text: str, *, name: str = "") -> str:
        """Return the text with a placeholder for each secret. Redacting the result changes nothing.

        The arguments and errors are those of `scan`.
        """
        return replace(text, self.scan(text, name=name))

    def scan(self, text: str, *, name: str = "") -> list[Finding]:
        """Find what `redact` would replace.

        Args:
            text: The text to scan.
            name: The name of the field that holds the text, such as "password", if there is one.

        Returns:
            The findings, in order and without overlaps.

        Raises:
            RedactionError: The text is too long or a detector failed. The text must then go nowhere.
        """
        if not isinstance(text, str):
            raise TypeError(f"Only a string can be scanned, not {type(text).__name__}.")
        if len(text) > MAX_CHARACTERS:
            raise RedactionError(
                f"A text of {len(text):,} characters is over the limit of {MAX_CHARACTERS:,} that can be "
                "scanned for secrets. Split it or shorten it."
            )
        name = "" if name in _PROSE_FIELDS else name
        if self._can_screen and not name and _SCREEN.clears(text):
            return []
        # A thread is scanned again at every step, so results are kept, under a digest of the text.
        digest = _digest(text, name)
        with _cache_lock:
            known = self._scanned.get(digest)
        if known is not None:
            return list(known)
        findings = self._scan_or_refuse(text, name)
        results = {digest: tuple(findings)}
        if findings:  # The redacted text is what comes next, and the scan has just shown that it is clean.
            results[_digest(replace(text, findings), name)] = ()
        if len(findings) < _CACHED_FINDINGS // 10:
            with _cache_lock:
                self._scanned.update(results)
        return findings

    def allows(self, value: str) -> bool:
        """Return whether the `allow` option keeps this value."""
        return value in self._allowed_strings or any(p.fullmatch(value) for p in self._allowed_patterns)

    def _scan_or_refuse(self, text: str, name: str) -> list[Finding]:
        try:
            return self._scan_until_clean(text, name)
        except RedactionError:
            raise
        except Exception as error:  # noqa: BLE001 - a user's analyzer may raise anything, and quote the text
            cause = type(error).__name__
        # Raised out here, so that the first error is not even the context of this one.
        raise RedactionError(f"A detector failed with {cause}, so the text could not be scanned for secrets.")

    def _scan_until_clean(self, text: str, name: str) -> list[Finding]:
        """Scan the redacted text again until it is clean, since removing one secret can expose another."""
        findings: list[Finding] = []
        for _ in range(_MAX_PASSES):
            more = self._scan_once(replace(text, findings), name)
            if not more:
                return findings
            findings = merge([*findings, *in_original(more, findings)]) if findings else more
        raise RedactionError(f"A text still held secrets after {_MAX_PASSES} passes. Check custom patterns.")

    def _scan_once(self, text: str, name: str) -> list[Finding]:
        view = TextView(text, name)
        found = list(self._find_custom(text))
        for detector in self._detectors:
            if more := list(detector(view)):
                found += more
                view.taken.update((finding.start, finding.end) for finding in more)
        if self._allowed_strings or self._allowed_patterns:
            found = [finding for finding in found if not self.allows(text[finding.start : finding.end])]
        found = merge(found) if found else found
        return list(outside_placeholders(text, found)) if found and MASK in view.text else found

    def _find_custom(self, text: str) -> Iterator[Finding]:
        for type, pattern in self._patterns:
            for match in pattern.finditer(text):
                start, end = match.span("secret" if "secret" in pattern.groupindex else 0)
                if start < end:
                    yield Finding(type, start, end)


def _cost(findings: tuple[Finding, ...]) -> int:
    return len(findings) + 1


def _digest(text: str, name: str) -> bytes:
    return hashlib.sha256(f"{len(name)}:{name}{text}".encode(errors="surrogatepass")).digest()


def _compile(type: str, pattern: Pattern) -> tuple[str, re.Pattern[str]]:
    if not TYPE_NAME.fullmatch(type):
        raise ValueError(
            f"{type!r} cannot name a placeholder: use up to 48 capitals, digits and underscores."
        )
    try:
        return type, re.compile(pattern)
    except re.error as error:
        raise ValueError(f"The {type} pattern is not a regular expression: {error}.") from None
