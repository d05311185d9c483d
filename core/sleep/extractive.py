"""A summary without a model: the sentences of the sources that say the most."""

from collections.abc import Sequence

from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.sentences import sentences, shortened
from langgraph_souvenir.core.text.terms import terms


def extract_summary(sources: Sequence[Record], limit: int = 400) -> str:
    """Whole sentences in their order, each chosen for the words that it adds."""
    said = [sentence for source in sources for sentence in sentences(text_at(source))]
    words = [set(terms(sentence)) for sentence in said]
    chosen: list[int] = []
    covered: set[str] = set()
    while fitting := [n for n in range(len(said)) if n not in chosen and words[n] - covered]:
        best = max(fitting, key=lambda n: len(words[n] - covered) / len(said[n]) ** 0.5)
        if chosen and sum(len(said[n]) for n in [*chosen, best]) > limit:
            break
        chosen.append(best)
        covered |= words[best]
    return shortened(" ".join(said[n] for n in sorted(chosen)), 2 * limit)
