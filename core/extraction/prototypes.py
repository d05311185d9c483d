"""What no list of words can tell, judged by a text's likeness to a few examples in the language files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.languages import ENGLISH, Language, language_of
from langgraph_souvenir.core.text.terms import fold

Vector = NDArray[np.float32]
ExampleVectors = dict[tuple[str, Language], Vector]

# On the default embedder's scale.
_LEAST_HEALTH, _PLACE_MARGIN = 0.19, 0.075
_LEAST_FRAGMENT = 0.215  # words that name nobody are less often about the user
_NEIGHBOURS = 3  # one example alone is often near by chance
_GUESSED_IMPORTANCE = 0.85  # below a stated allergy, which must keep its place in the profile


@dataclass(frozen=True, slots=True)
class Prototypes:
    """Confirms or drops the candidates that the rules were unsure of."""

    embed: Callable[[Sequence[str]], Sequence[Vector]]
    scale: Callable[[Vector], Vector]  # moves cosines to the default embedder's scale
    examples: ExampleVectors  # filled on first use

    def confirm(self, facts: Sequence[Candidate], guesses: Sequence[Candidate]) -> list[Candidate]:
        """Return the facts, less any home that is no place, and the guesses that do tell of health."""
        found = {(fact.sources, fact.text, fact.kind): self._with_real_home(fact) for fact in facts}
        for guess, vector in zip(guesses, self.embed([guess.text for guess in guesses]), strict=True):
            key = (guess.sources, guess.text, guess.kind)
            language = language_of(guess.text)
            least = _LEAST_HEALTH if language["first_person"].search(fold(guess.text)) else _LEAST_FRAGMENT
            if self.health(language, vector) >= least and not (key in found and found[key].vital):
                claim = found[key].claim if key in found else None
                found[key] = replace(guess, importance=_GUESSED_IMPORTANCE, claim=claim)
        return list(found.values())

    def health(self, language: Language, vector: Vector) -> float:
        """Score a text by its nearest health examples, less half of its likeness to the nearest others."""
        near, far = (
            np.sort(self._likeness(name, language, vector))[-_NEIGHBOURS:].mean()
            for name in ("health", "not_health")
        )
        return float(near - far / 2 - self.noise(language))

    def noise(self, language: Language) -> float:
        """Measure how much nearer unrelated sentences are in this language than in English.

        An embedder that barely knows a language finds all of its sentences alike.
        """
        if language is ENGLISH:
            return 0.0
        return max(0.0, self._unrelated(language) - self._unrelated(ENGLISH))

    def _unrelated(self, language: Language) -> float:
        vectors = self._examples("not_health", language)
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return float(np.quantile(self.scale(cosines), 0.9))

    def _with_real_home(self, fact: Candidate) -> Candidate:
        """Keep a move as a change of home only if it names a place: Leeds, but not Protonmail."""
        if fact.rule != "move" or not fact.claim or fact.claim.subject:
            return fact
        [vector] = self.embed([fact.claim.value])
        near, far = (self._likeness(name, ENGLISH, vector).mean() for name in ("place", "not_place"))
        return (
            fact
            if near - far >= _PLACE_MARGIN
            else replace(fact, claim=None, category="event", themes=("event",))
        )

    def _likeness(self, name: str, language: Language, vector: Vector) -> Vector:
        return self.scale(self._examples(name, language) @ vector)

    def _examples(self, name: str, language: Language) -> Vector:
        if (name, language) not in self.examples:
            self.examples[name, language] = np.array(self.embed(language.examples(name)))
        return self.examples[name, language]
