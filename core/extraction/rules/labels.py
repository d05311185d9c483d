"""The names that a text mentions, and the themes it touches."""

import re

from langgraph_souvenir.core.extraction.rules.grammar import plain, word_set
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH

_MAX_ENTITIES = 12
_READ = 20_000
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞА-Я][\w+#]*+(?:[-./&][^\W_]++)*+"
_NAME = re.compile(
    rf"\[REDACTED:\w*\]|(?<![\w./-])(?:(?:(?:Dr|Mr|Mrs|Ms|St)\. )?{_CAPITALISED}(?: {_CAPITALISED}){{0,4}}"
    r"|[a-z]++[A-Z_]\w++|[a-z][\w-]*+(?:/[\w-]++)*+(?:\.[a-z][\w-]++)++)"
)
_UNNAMED = word_set("""
    ok okay hey hi hello thanks thank wow yes yeah oh please user bonjour salut merci oui non lol btw fyi
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays
    saturdays sundays january february march april may june july august september october november december
""")
_COMMON = ENGLISH | FRENCH | _UNNAMED
_THEMES = {
    "food": "eat food cook cooking meal restaurant cuisine dish diet vegan vegetarian meat coffee tea wine "
    "drink recipe spicy gluten dairy mange manger cuisiner repas viande cafe vin vegetarien vegetarienne",
    "family": "family wife husband partner mother mom mum father dad parent sister brother son daughter kid "
    "children baby famille femme mari mere pere soeur frere fils fille enfant",
    "pets": "pet dog cat puppy kitten chien chiot chaton",
    "travel": "travel trip flight hotel vacation holiday fly tour camping voyage voyager vol vacances",
    "sport": "sport running gym yoga workout exercise fitness hiking swimming cycling marathon football "
    "basketball tennis climbing courir natation velo randonnee escalade",
    "arts": "music guitar piano concert band painting art movie film book novel reading theater dance "
    "musique peinture livre roman lecture danse",
    "software": "code coding software api database python typescript javascript rust java react linux editor "
    "repo git deploy backend frontend server test logiciel editeur serveur",
    "learning": "learn learning study studying school university course student exam degree apprend "
    "apprendre etude ecole universite examen",
    "money": "money budget salary rent mortgage loan saving bank argent salaire loyer banque",
    "transport": "car drive bike vehicle commute voiture conduis",
}
_THEME_OF = {word: theme for theme, words in _THEMES.items() for word in words.split()}
_OWN_THEME = {"health": "health", "work": "work", "home": "home", "project": "work", "relation": "relations"}
_WORD = re.compile("[a-z]+")


def entities_in(text: str) -> tuple[str, ...]:
    """Names of people, places and products, and identifiers, in the order they first appear."""
    found: dict[str, None] = {}
    for match in _NAME.finditer(text, 0, _READ):
        words = match[0].split()
        before = text[max(0, match.start() - 3) : match.start()].rstrip(" \"'“«(*-")
        opens = not before or before[-1] in ".!?:\n…"
        # A capital that only opens a sentence says nothing.
        if opens and words[0].istitle() and words[0].isalpha() and (len(words) == 1 or words[1] == "I"):
            continue
        while words and plain(words[0]) in _COMMON and not _is_acronym(words[0]):
            words.pop(0)
        while words and plain(words[-1]) in _COMMON and not _is_acronym(words[-1]):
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
    for word in _WORD.findall(plain(text[:_READ])):
        found.append(_THEME_OF.get(word) or _THEME_OF.get(word.removesuffix("s")))
    return tuple(dict.fromkeys(filter(None, found))) or (category,)
