"""Which words, and which statements, say the same thing in other words."""

import re
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from langgraph_souvenir.core.extraction.verification.words import Term, read_clauses
from langgraph_souvenir.core.text.terms import words

Embed = Callable[[Sequence[str]], Mapping[str, Any]]  # from texts to their unit vectors

# Embedders differ in scale, so closeness is measured from these: 0 for alternatives, 1 for synonyms.
_ALTERNATIVES = [("tea", "coffee"), ("dog", "cat"), ("green", "blue"), ("beer", "wine")]
_SYNONYMS = [("sofa", "couch"), ("film", "movie"), ("buy", "purchase"), ("lawyer", "attorney")]
_SAME, _CLIPPED, _RELATED = 0.6, -0.5, -1.0
_DIMINUTIVE = re.compile(r"(?:(.)\1)?(?:ie|y|o|ing)?s?$")
_ENDING = re.compile(r"s$|ed$|ing$")


def compare_words(
    new: Sequence[Term], heard: Sequence[Term], embed: Embed | None
) -> tuple[list[tuple[Term, Term]], set[Term]]:
    """Pair each `new` word with the `heard` ones that it restates. Also return those on a heard topic."""
    new = [word for word in new if word.text.isascii()]  # words of an unknown script all get one vector
    if not (embed and new and heard):
        return [], set()
    probes = [word for pair in _ALTERNATIVES + _SYNONYMS for word in pair]
    vectors = embed([*probes, *(word.text for word in (*new, *heard))])
    low, high = ([float(vectors[a] @ vectors[b]) for a, b in pairs] for pairs in (_ALTERNATIVES, _SYNONYMS))
    if min(high) <= max(0.5, *low):  # this embedder cannot tell the two kinds apart
        return [], set()
    zero, unit = fmean(low), fmean(high) - fmean(low)
    pairs = [(a, b, (float(vectors[a.text] @ vectors[b.text]) - zero) / unit) for a in new for b in heard]
    same = [(a, b) for a, b, closeness in pairs if _restates(a, b, closeness)]
    return same, {a for a, _, closeness in pairs if closeness >= _RELATED}


def is_paraphrase(one: str, other: str, embed: Embed | None = None) -> bool:
    """Tell whether two statements differ only by synonyms, word for word and in the same tense."""
    if len(words(one)) != len(words(other)):
        return False
    changed = [pair for pair in zip(words(one), words(other), strict=True) if pair[0] != pair[1]]
    first, second = ({w.text: w for clause in read_clauses(text) for w in clause} for text in (one, other))
    pairs = [(first[a], second[b]) for a, b in changed if a in first and b in second]
    if not pairs or len(pairs) < len(changed):
        return False
    for a, b in pairs:
        other_tense = a.text[0] == b.text[0] or _ENDING.findall(a.text) != _ENDING.findall(b.text)
        if other_tense or a.is_name or a.is_number:  # "bought" for "buy", "liked" for "enjoys"
            return False
    return all((a.sense and a.sense == b.sense) or compare_words([a], [b], embed)[0] for a, b in pairs)


def _restates(new: Term, heard: Term, closeness: float) -> bool:
    # Vectors put opposites close together: husband and wife, employed and unemployed.
    if (new.sense and heard.sense) or new.is_relative or new.text[-4:] == heard.text[-4:]:
        return False
    clipped = _DIMINUTIVE.sub(r"\1", heard.text, count=1)  # "meds", "uni", "lefty"
    return closeness >= (_CLIPPED if len(clipped) > 2 and new.text.startswith(clipped) else _SAME)
