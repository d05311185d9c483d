"""The entities that are off by default, through Presidio's recognizers or a user's own analyzer."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from langgraph_souvenir.core.redaction.detectors import personal
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView

# Some of Presidio's patterns are quadratic, and report nothing when they time out. Short windows avoid both.
_WINDOW, _OVERLAP = 2000, 330
OWN_ENTITIES = (*personal.ENTITIES, "PHONE_NUMBER")  # Found without Presidio's patterns.
_MIN_SCORE = 0.4
# Not a login to a host: `ssh root@host.com`, `https://user@host.com`, `git@host.com:repo.git`.
_EMAIL = (
    r"(?<![\w.%+-]|://|\bssh |message-id: <)\w[\w.%+'-]{0,63}@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}+"
    r"(?!:[/~]|:[\w.-]{1,63}/)"
)


class PresidioFinder:
    def __init__(self, entities: Collection[str], analyzer: Any = None) -> None:
        self._analyzer = analyzer
        extra = set(entities) - set(OWN_ENTITIES)
        if analyzer is None:
            self._recognizers = [r for r in _recognizers() if extra.intersection(r.supported_entities)]
            known = {entity for recognizer in _recognizers() for entity in recognizer.supported_entities}
        elif callable(getattr(analyzer, "analyze", None)):
            self._language = next(iter(getattr(analyzer, "supported_languages", None) or ["en"]))
            listing = getattr(analyzer, "get_supported_entities", None)
            known = set(listing(self._language) if listing else entities)
        else:
            raise TypeError(f"analyzer must be a Presidio AnalyzerEngine, not {type(analyzer).__name__}.")
        if unknown := sorted(extra - known):
            raise ValueError(
                f"No recognizer for {', '.join(unknown)}. Names and places need analyzer=AnalyzerEngine(...) "
                f"with a language model. Available: {', '.join(sorted(known | set(OWN_ENTITIES)))}."
            )
        self._entities = sorted(known.intersection(entities))

    def __call__(self, view: TextView) -> Iterator[Finding]:
        if not self._entities:
            return
        for offset in range(0, max(1, len(view.text) - _OVERLAP), _WINDOW - _OVERLAP):
            window = view.text[offset : offset + _WINDOW].encode(errors="replace").decode()
            for result in self._analyze(window.replace(MASK, " ")):
                yield Finding(result.entity_type.upper(), offset + result.start, offset + result.end)

    def _analyze(self, window: str) -> Iterator[Any]:
        if self._analyzer is not None:
            yield from self._analyzer.analyze(text=window, language=self._language, entities=self._entities)
            return
        for recognizer in self._recognizers:
            for result in recognizer.analyze(window, self._entities, None):
                # Presidio weighs context with a language model. Without one, a nearby word does the job.
                before = window[max(0, result.start - 50) : result.start].lower()
                if result.score >= _MIN_SCORE or any(word in before for word in recognizer.context or ()):
                    yield result


@cache
def _recognizers() -> list[Any]:
    """Return every recognizer of Presidio's that needs neither a model nor the network."""
    import tldextract
    from presidio_analyzer import Pattern, PatternRecognizer
    from presidio_analyzer import predefined_recognizers as predefined

    # By default, tldextract fetches its list of suffixes.
    split_domain = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

    class OfflineEmailRecognizer(predefined.EmailRecognizer):
        def validate_result(self, pattern_text: str) -> bool:
            return bool(split_domain(pattern_text).fqdn)

    classes = [getattr(predefined, name) for name in predefined.__all__ if name != "EmailRecognizer"]
    return [
        OfflineEmailRecognizer(patterns=[Pattern("Email", _EMAIL, 0.5)]),
        *(cls() for cls in classes if PatternRecognizer in getattr(cls, "__mro__", ())),
    ]
