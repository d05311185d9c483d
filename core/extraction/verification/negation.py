"""Whether a statement denies what its evidence denies, and nothing else."""

from itertools import pairwise

from langgraph_souvenir.core.extraction.verification import lexicon
from langgraph_souvenir.core.extraction.verification.reading import Sentence, Word, flat, substance

_TRAILING = frozenset({"nicht", "nie", "niet", "nooit", "pas"})
# A retelling is free to choose its words around "without" or "avoid".
_PLAIN = lexicon.NEGATIONS - {"without", "nothing", "stop", "quit", "avoid", "avoiding", "unable", "sans"}
_MAIN_VERB = 5  # how far into a statement it may stand
_REACH = 4  # how many words of substance a negation covers


def adds_negation(claimed: list[Sentence], said: list[Sentence], *, retold: bool) -> bool:
    claim, heard = flat(claimed), flat(said)
    scopes = [scope for sentence in said for scope in (*_scopes(sentence), *_doubts(sentence, unless=claim))]
    spare = any(not any(word.among(claim) for word in scope) for scope in scopes)
    if retold and any(_is_elliptic(clause) for sentence in said for clause in _clauses(sentence)):
        return False
    marks = _PLAIN if retold else lexicon.NEGATIONS
    for scope in (scope for sentence in claimed for scope in _scopes(sentence, marks)):
        known = [word for word in substance(scope) or scope if word.among(heard)][:2]
        aside = retold and claim.index(scope[0]) > _MAIN_VERB
        if not (known or spare or aside):  # in other words than the evidence's, which has no negation left
            return True
        # The same object is denied, or the same verb with no other object.
        if known and not any(
            known[-1].among(other)
            or (known[0].among(other) and all(w.among(claim) for w in substance(other)[:2]))
            for other in scopes
        ):
            return True
    return False


def drops_negation(claimed: list[Sentence], said: list[Sentence], *, retold: bool) -> bool:
    asserted, affirmed = _affirmed(claimed), _affirmed(said)
    marks = _PLAIN if retold else lexicon.NEGATIONS
    for scope in (scope for sentence in said for scope in _scopes(sentence, marks)):
        own = flat(
            each for sentence in claimed for each in (*_scopes(sentence), *_doubts(sentence, unless=scope))
        )
        if any(word.among(own) for word in scope):
            continue
        first, *rest = substance(scope)[:2] or scope[:1]
        echoed = [word.among(asserted) and not word.same(affirmed) for word in (first, *rest)]
        if all(echoed) or (
            echoed[0] and first.same(asserted) and (rest[0].same(asserted) or not rest[0].among(affirmed))
        ):
            return True
        if echoed[-1] and (first.sense or len(substance(asserted)) <= 3):  # "I don't eat meat", "likes meat"
            return True
    if _repeats_a_denied_phrase(claimed, said, marks):
        return True
    return _revives(asserted, said) or _reverses(flat(claimed), flat(said))


def _repeats_a_denied_phrase(claimed: list[Sentence], said: list[Sentence], marks: frozenset[str]) -> bool:
    """Whether "never been to Boston" became "been to Boston", however often Boston comes up besides."""
    claim, heard = flat(claimed), flat(said)
    asserted, affirmed = _affirmed(claimed), _affirmed(said)
    for clause in (clause for sentence in said for clause in _clauses(sentence)):
        for rest in (clause[index + 1 :] for index, word in enumerate(clause) if word.text in marks):
            length = next((n for n, word in enumerate(rest, 1) if n > 1 and not word.empty), 0)
            phrase = rest[:length]
            if phrase and _states(claim, phrase, asserted) and not _states(heard, phrase, affirmed):
                return True
    return False


def _states(text: list[Word], phrase: list[Word], undenied: list[Word]) -> bool:
    runs = (text[end - len(phrase) : end] for end in range(len(phrase), len(text) + 1))
    return any(
        run[-1] in undenied and all(word.same([other]) for word, other in zip(run, phrase, strict=True))
        for run in runs
    )


def _is_elliptic(clause: Sentence) -> bool:
    """Whether it denies what only the question before it names: "No, I haven't"."""
    return any(word.text in ("not", "never") for word in clause) and not substance(clause)


def _reverses(claim: list[Word], heard: list[Word]) -> bool:
    """Whether "tabs rather than spaces" became "spaces rather than tabs"."""
    ours, theirs = (
        [pair for pair in zip(text, text[1:], text[2:], strict=False) if pair[1].text == "than"]
        for text in ([word for word in each if word.text != "rather"] for each in (claim, heard))
    )
    return any(a.same([d]) and b.same([c]) and not a.same([b]) for a, _, b in ours for c, _, d in theirs)


def _revives(asserted: list[Word], said: list[Sentence]) -> bool:
    """Whether "I used to live there" became "lives there"."""
    pairs = (pair for sentence in said for pair in pairwise(sentence))
    ended = [verb for word, verb in pairs if word.text == "formerly"]
    return any(word.text.endswith("s") and word.same(ended) for word in asserted[:2])


def _scopes(sentence: Sentence, negations: frozenset[str] = lexicon.NEGATIONS) -> list[list[Word]]:
    """For each negation, the words that it covers: those after it, or before it in "Pilze mag ich nicht"."""
    scopes = []
    for clause in _clauses(sentence):
        marks = [index for index, word in enumerate(clause) if word.text in negations]
        for index in marks:
            scope: list[Word] = []
            for word in clause[index + 1 :]:
                scope += [word] if not word.empty and len(substance(scope)) < _REACH else []
            if not scope and (clause[index].text in _TRAILING or not clause[0].text.isascii()):
                scope = [word for word in reversed(clause[:index]) if not word.empty][:_REACH]
            scopes += [scope] if scope else []
    return scopes


def _clauses(sentence: Sentence) -> list[Sentence]:
    clauses: list[Sentence] = [[]]
    for word in sentence:
        if word.text in lexicon.CLAUSE_BREAKS or not word.text[0].isalnum():
            clauses.append([])
        else:
            clauses[-1].append(word)
    return clauses


def _affirmed(text: list[Sentence]) -> list[Word]:
    denied = set(flat(scope for sentence in text for scope in _scopes(sentence)))
    return [word for word in flat(text) if word not in denied and not word.empty]


def _doubts(sentence: Sentence, unless: list[Word]) -> list[list[Word]]:
    """What follows a word such as "allergic" or "instead". One that the other text has too is no negation."""
    content = [word for word in sentence if not word.empty or word.text in lexicon.DOUBTS]
    marks = [i for i, word in enumerate(content) if word.text in lexicon.DOUBTS and not word.same(unless)]
    return [content[index : index + 3] for index in marks]
