"""Preferences that nobody stated: a choice that keeps coming back."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from langgraph_souvenir.core.extraction.choices import FILLER, VERBS, Choice, find_choices
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.records import Claim, Record
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold, is_french, stem, words

_THREADS = 3
_LONGEST_REQUEST = 200
_CONTEXT_WORDS = 1
_PADDING = frozenset({"mode", "format", "style", "form", "typed"})  # "strict mode" chooses what "strict" does
_EMPTY = ENGLISH | FRENCH | FILLER | _PADDING | (VERBS - {"test", "tests", "plot", "chart", "code", "review"})


def choices(text: str) -> frozenset[str]:
    """Return the choices that a request makes, such as "strict typescript" or "no gluten"."""
    return frozenset(_name(choice) for choice in find_choices(text))


def infer_preferences(episode: Record, earlier: Sequence[Record]) -> list[Candidate]:
    """Propose a preference for each choice of `episode` that its speaker has made in three threads."""
    # In a long message, a word such as "simple" describes the task more often than it chooses anything.
    own = {e.id: e for e in (*earlier, episode) if e.origin == "user" and len(e.text) <= _LONGEST_REQUEST}
    made = [(each, find_choices(each.text)) for each in own.values() if each.speaker == episode.speaker]
    current = next((found for each, found in made if each.id == episode.id), [])
    # Others may have said it more briefly: "with pytest" is the habit in "with pytest fixtures".
    wordings = dict.fromkeys(choice for _, found in made for choice in found if _makes(current, choice))
    preferences: list[Candidate] = []
    taken: set[str] = set()
    for choice in sorted(wordings, key=lambda each: -len(_stems(each))):
        evidence = [each for each, found in made if _makes(found, choice)]
        if not _stems(choice) <= taken and len({each.thread_id for each in evidence}) >= _THREADS:
            taken |= _stems(choice)
            preferences.append(_preference(choice, evidence))
    return preferences


def _preference(choice: Choice, evidence: list[Record]) -> Candidate:
    wanted, context = " ".join(choice.words), _context(choice, evidence)
    is_lone = len(choice.words) == 1 and not (context or choice.refused or choice.article)
    if is_french(" ".join(each.text[:400] for each in evidence)):
        text = f"Demande souvent « {'sans ' if choice.refused else ''}{wanted} »"
        text += f" quand il est question de {', '.join(context)}" if context else ""
    else:
        wanted = f"“{wanted}”" if is_lone else wanted
        text = f"Often asks for {'no' if choice.refused else choice.article} {wanted}".replace("  ", " ")
        text += f" in requests about {', '.join(context)}" if context else ""
    value = " ".join(["no"] * choice.refused + sorted(_stems(choice)))
    return Candidate(
        text=f"{text}.",
        category="preference",
        themes=tuple(word.lower() for word in context),
        claim=Claim("", "often asks for", value),
        sources=tuple(each.id for each in evidence),
    )


def _context(choice: Choice, evidence: list[Record]) -> list[str]:
    """Return the words that most of these requests share, beside the choice."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for record in evidence:
        found = (word.strip(".,;:!?()\"'").rpartition("'")[2] for word in record.text[:400].split())
        stems = {_stem(word): word for word in found if len(word) > 1 and not _EMPTY.issuperset(words(word))}
        counts.update(list(stems))
        spelling = stems | spelling
    chosen = _stems(choice)
    shared = [key for key, count in counts.most_common() if count >= ceil(len(evidence) * 0.6)]
    return [spelling[key] for key in shared if chosen.isdisjoint([key, *key.split("-")])][:_CONTEXT_WORDS]


def _makes(found: list[Choice], choice: Choice) -> bool:
    said = {key for each in found if each.refused == choice.refused for key in _stems(each)}
    return bool(_stems(choice)) and _stems(choice) <= said


def _stems(choice: Choice) -> set[str]:
    return {_stem(word) for word in choice.words if fold(word) not in _PADDING}


def _stem(word: str) -> str:
    # One stemmer for both languages, so that a claim never depends on a guess at the language.
    return stem(fold(word) or word, "english")


def _name(choice: Choice) -> str:
    return fold(" ".join(("no",) * choice.refused + choice.words))
