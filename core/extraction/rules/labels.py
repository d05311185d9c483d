"""A fact's labels: its importance, the names that it mentions and the themes that it touches."""

import re

from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold

_MAX_ENTITIES = 12
_READ = 20_000
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞА-Я][\w+#]*+(?:[-./&][^\W_]++)*+"
_NAME = re.compile(
    rf"\[REDACTED:\w*\]|(?<![\w./-])(?:(?:(?:Dr|Mr|Mrs|Ms|St)\. )?{_CAPITALISED}(?: {_CAPITALISED}){{0,4}}"
    r"|[a-z]++[A-Z_]\w++|[a-z][\w-]*+(?:/[\w-]++)*+(?:\.[a-z][\w-]++)++)"
)
_COMMON = ENGLISH | FRENCH | word_set("unnamed")
_THEMES = ("food", "family", "pets", "travel", "sport", "arts", "software", "learning", "money", "transport")
_THEME_OF = {word: theme for theme in _THEMES for word in word_set(f"about_{theme}")}
_IMPORTANCE = {"health": 0.9, "rule": 0.9, "identity": 0.8, "constraint": 0.8, "home": 0.75, "work": 0.75}
_IMPORTANCE |= {"relation": 0.7, "decision": 0.7, "preference": 0.65, "project": 0.65, "goal": 0.65}
_IMPORTANCE |= {"plan": 0.6, "possession": 0.55, "habit": 0.55}
_OWN_THEME = {"health": "health", "work": "work", "home": "home", "project": "work", "relation": "relations"}
_WORD = re.compile("[a-z]+")


def labelled(text: str, category: str, claim: Claim | None, rule: str) -> Candidate:
    """Return a candidate with the labels that follow from its category. `rule` names what found it."""
    own_name = claim is not None and claim.attribute == "name" and not claim.subject
    is_over = claim is not None and claim.negated and claim.attribute not in ("does", "likes")
    vital = (category == "health" or own_name) and not is_over
    return Candidate(
        text=text,
        kind="procedural" if category == "rule" else "semantic",
        category=category,
        importance=0.95 if vital else _IMPORTANCE.get(category, 0.5),
        themes=themes_in(text, category),
        entities=entities_in(text),
        vital=vital,
        claim=claim,
        rule=rule,
    )


def entities_in(text: str) -> tuple[str, ...]:
    """List the names of people, places and products, and identifiers, in order of first appearance."""
    found: dict[str, None] = {}
    for match in _NAME.finditer(text, 0, _READ):
        words = match[0].split()
        before = text[max(0, match.start() - 3) : match.start()].rstrip(" \"'“«(*-")
        opens = not before or before[-1] in ".!?:\n…"
        # A capital that only opens a sentence says nothing.
        if opens and words[0].istitle() and words[0].isalpha() and (len(words) == 1 or words[1] == "I"):
            continue
        while words and fold(words[0]) in _COMMON and not _is_acronym(words[0]):
            words.pop(0)
        while words and fold(words[-1]) in _COMMON and not _is_acronym(words[-1]):
            words.pop()
        if words and not words[0].startswith("["):
            found[" ".join(words)[:80]] = None
            if len(found) == _MAX_ENTITIES:
                break
    return tuple(found)


def _is_acronym(word: str) -> bool:
    return word in ("US", "IT", "AI", "LA", "EU")


def themes_in(text: str, category: str) -> tuple[str, ...]:
    """Broad subjects, for browsing. They decide nothing about what is kept."""
    found = [_OWN_THEME.get(category)]
    for word in _WORD.findall(fold(text[:_READ])):
        found.append(_THEME_OF.get(word) or _THEME_OF.get(word.removesuffix("s")))
    return tuple(dict.fromkeys(filter(None, found))) or (category,)
