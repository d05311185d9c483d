"""Clusters of memories, their names, and bridges between the distant ones.

Erasure cannot know where a word came from. So a record only ever carries a name that stands in its own
text, or one of the built-in subjects, which are nobody's words.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from langgraph_souvenir.core.compaction.clusters import Points, centres_of, cosines, nearest, points_of
from langgraph_souvenir.core.compaction.network import SIMILAR, Node, Similarity
from langgraph_souvenir.core.extraction.rules.labels import themes_in
from langgraph_souvenir.core.pacing import paced
from langgraph_souvenir.core.redaction.detectors.findings import PLACEHOLDER
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold

MOST_THEMES = 4  # on one record
_MOST_CLUSTERS, _LEAST_MEMBERS = 200, 3
_BELONGS = 0.2  # mean similarity to the other members
_DISTANT, _BRIDGE = 0.2, 0.25
_CORE, _READ = 30, 200  # members nearest the centre: those that can be bridges, those read for a name
_WORD = re.compile(r"[^\W\d_]{3,30}")
_NOUN = re.compile(
    r"\b(?:the|an?|my|our|your|his|her|their|of|for|about"
    r"|le|la|les|l|une?|des|du|de|mon|ma|mes|notre)[ '](\w+)"
)
_CHARACTERS = 2_000
_TELLING = 0.45
_FILLERS = """
user assistant tool note ran said like get got going make made want need know think feel see thing things good
great nice cool awesome amazing glad sounds wow thanks thank yeah yes hey lot much well even one way always
never still keep new time day week today image photo bien merci oui faire veux chose toujours
last next let back around ago yesterday tomorrow month year comes repeatedly hier demain semaine
"""
_EMPTY = ENGLISH | FRENCH | frozenset(_FILLERS.split())


@dataclass(frozen=True, slots=True)
class Theme:
    members: list[int]  # nearest the centre first
    subject: str  # a built-in one that many members touch, or ""
    name: str  # the word or entity that most sets the members apart, or ""

    def names_for(self, node: Node) -> list[str]:
        own = fold(self.name) in _words(node)
        return [name for name in (self.subject, self.name if own else "") if name]


def find_themes(nodes: Sequence[Node], points: Points, similarity: Similarity) -> list[Theme]:
    if len(nodes) < _LEAST_MEMBERS:
        return []
    count = min(_MOST_CLUSTERS, round(1.2 * math.sqrt(len(nodes))), len(nodes) // _LEAST_MEMBERS)
    homes = nearest(points, centres_of(points, count))
    sample = nodes[:: max(1, len(nodes) // 5_000)]
    everywhere = Counter(word for node in paced(sample) for word in _words(node))
    shares = {word: held / len(sample) for word, held in everywhere.items()}
    # Speakers' names make no theme: they come up all the time, whatever the subject.
    speakers = {fold(name) for node in nodes for whole in node.speakers for name in [whole, *whole.split()]}
    shares |= {name[:length]: math.inf for name in speakers for length in range(3, len(name) + 1)}
    clusters = (
        _close(points, np.flatnonzero(homes == home).tolist(), similarity) for home in np.unique(homes)
    )
    return [_named(members, nodes, shares) for members in paced(clusters) if len(members) >= _LEAST_MEMBERS]


def bridges(
    themes: Sequence[Theme], nodes: Sequence[Node], points: Points, similarity: Similarity
) -> Iterator[tuple[int, int, float]]:
    """Yield, for each theme, the most alike pair between it and a distant theme, as a link to suggest."""
    cores = [theme.members[:_CORE] for theme in themes]
    for core in paced(cores):
        offers = []
        for other in cores:
            alike = similarity(cosines(points[core], points[other]))
            if other is not core and alike.mean() < _DISTANT:
                alike[alike >= SIMILAR] = 0
                row, column = divmod(int(alike.argmax()), len(other))
                if nodes[core[row]].may_link(nodes[other[column]]):
                    offers.append((float(alike[row, column]), core[row], other[column]))
        if offers and (best := max(offers))[0] >= _BRIDGE:
            yield best[1], best[2], round(0.8 * best[0], 3)


def _close(points: Points, members: list[int], similarity: Similarity) -> list[int]:
    """Keep the members that resemble the rest: k-means gives every point a cluster, alike or not."""
    if len(members) < _LEAST_MEMBERS:
        return []
    centre = points_of(points[members].sum(axis=0, keepdims=True))
    members = [members[n] for n in np.argsort(-cosines(centre, points[members])[0], kind="stable")]
    core = members[:_CORE]
    totals = cosines(points[members], points[core]).sum(axis=1)
    totals[: len(core)] = (totals[: len(core)] - 1) * len(core) / (len(core) - 1)  # less its own cosine
    return [m for m, mean in zip(members, similarity(totals / len(core)), strict=True) if mean >= _BELONGS]


def _named(members: list[int], nodes: Sequence[Node], shares: dict[str, float]) -> Theme:
    read = [nodes[member] for member in members[:_READ]]
    least = max(2, 0.3 * len(read))
    subjects = Counter(subject for node in read for subject in themes_in(node.text, "") if subject)
    subject = next((name for name, held in subjects.most_common(1) if held >= max(least, len(read) / 2)), "")
    words = [_words(node) for node in read]
    held = Counter(word for each in words for word in each)

    nouns = {noun for node in read for noun in _NOUN.findall(fold(node.text[:_CHARACTERS]))}
    nouns |= {fold(name) for node in read for name in node.entities}

    def telling(word: str) -> float:
        share = held[word] / len(read)
        return (1 if word in nouns else 0.15) * share * math.log(1 + share / shares.get(word, 1e-4))

    named = sorted(word for word in held if held[word] >= least and telling(word) >= _TELLING)
    word = max(named, key=lambda word: (telling(word), len(word)), default="")
    name = Counter(each[word] for each in words if word in each).most_common(1)[0][0] if word else ""
    return Theme(members, subject, name)


def _words(node: Node) -> dict[str, str]:
    """Map each entity or word that could name a subject from its folded form to its shown one."""
    text = PLACEHOLDER.sub(" ", node.text[:_CHARACTERS])
    found = {fold(word): word.lower() for word in _WORD.findall(text)}
    found |= {fold(name): name for name in node.entities if name in text}
    return {word: shown for word, shown in found.items() if word not in _EMPTY}
