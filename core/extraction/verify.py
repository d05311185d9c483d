"""Check that the evidence says what a statement says: its words, names, numbers, dates and negations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from langgraph_souvenir.core.extraction.verification.dates import without_dates
from langgraph_souvenir.core.extraction.verification.paraphrases import Embed, compare_words
from langgraph_souvenir.core.extraction.verification.words import LISTS, Clause, Term, read_clauses
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import fold, words

_SHORT = 4  # words, besides names; a statement this short has no room for one that is wrong
_LEAST_SHARED = 0.2  # of a statement's words
_INVENTED = "a part of it is not in its messages"
_QUOTATION = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*|\"[^\"\n]*\"|“[^“”]*”|«[^«»]*»"
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’](?!\w)",
    re.DOTALL | re.MULTILINE,
)
_SUPPOSING = re.compile(
    r"^\W*(?:(?:now|just|please|let.s) )?(?:suppose|supposing|imagine|pretend|assume|supposons|imaginons)\b"
    r"|\b(?:hypothetically|let.s say|what if|if i (?:were|was|had|lived)|i wish i|si j.(?:etais|avais))\b"
    r"|^(?:am|do|did|should|would) i\b.*\?|^(?:suis|dois|devrais)-je\b"
    r"|^(?!.*\b(?:i|im|my|we|our|je|j|mon|ma|mes)\b)"
    r"(?:(?:wh|how|can|quel).*\?|.*\b(?:write|tell me)\b.* about )"
)
_SUBJECT = re.compile(r"[A-Z]\w+(?:['’]s| and| can| will| had| \w+(?:s|ed|ly))\b")
_HEDGED = re.compile(
    r"\b(?:if|whether|would|(?:wish|wonder|interest|writ|ask|imagin|consider|want|souhait)\w*|si|aimerait)\b"
)


def check_grounding(
    text: str, evidence: Sequence[Record], *, participants: Iterable[str] = (), embed: Embed | None = None
) -> str | None:
    """Return None if the evidence supports the statement, else a reason that quotes neither.

    Args:
        text: The statement.
        evidence: The records that it cites. Beside a user's words, others only help to resolve names.
        participants: The names of the people in the conversation, whom "you" may stand for.
        embed: Lets a word pass for a synonym that is in no list.
    """
    if not evidence:
        return "it cites no message"
    own = [record for record in evidence if record.origin == "user"]
    if not own and LISTS["user"].intersection(words(text)[:2]):
        return "the user did not say it"
    cited = own or evidence
    exchanges = [split_exchange(record.text) for record in cited]
    asserted = "\n".join(_asserted(answer, text) for _, answer in exchanges)
    if any(record.text == text for record, (question, _) in zip(cited, exchanges, strict=True) if question):
        return None
    if sentences(text) and set(sentences(text)) <= set(sentences(asserted)):
        return None
    undated, dates_agree = without_dates(text, evidence)
    claimed, said = read_clauses(undated), read_clauses(asserted)
    said += [_answered(question, answer) for question, answer in exchanges if question and answer]
    speakers = {word for record in cited for word in words(record.speaker or "")}
    people = speakers.union(*map(words, participants))
    claim, heard = list(chain(*claimed)), list(chain(*said))
    if claim and not claim[0].after:
        claim[0].is_name = claim[0].text in people or _opens_with_name(undated, speakers)
    others = [r for r in evidence if r not in cited] if _points_back(asserted, heard) else []
    background = [word for record in others for clause in read_clauses(record.text) for word in clause]
    names = [word for word in claim if word.is_name]
    if _has_new_name([name for name in names if name.text not in people], claim, heard, background):
        return "it has a name that its messages lack"
    if not dates_agree:
        return "it has a date that its messages do not lead to"
    if any(word.is_number and word.text != "1" and not word.among(heard) for word in claim):
        return "it has a number that its messages lack"
    if _is_about_someone_else(claim, heard, speakers, people):
        return "its messages say it of someone else"
    if _changes_polarity(claimed, said):
        return "it and its messages differ by a negation"
    claimed = [[word for word in clause if word.text not in people] for clause in claimed]
    return _missing_words(claimed, said, embed)


def _asserted(message: str, statement: str) -> str:
    """Drop what the speaker only quotes, supposes or asks about, unless the statement does so too."""

    def unless_a_voice(quotation: re.Match[str]) -> str:
        inside = words(quotation[0])
        is_voice = len(inside) > 2 and not LISTS["self"].isdisjoint(inside)
        return "." if is_voice and quotation[0][:-1].rstrip(" .!,")[1:] not in quoted else quotation[0]

    quoted = " ".join(_QUOTATION.findall(statement))
    message = _QUOTATION.sub(unless_a_voice, message)
    if _HEDGED.search(fold(statement)):
        return message
    return "\n".join(sentence for sentence in sentences(message) if not _SUPPOSING.search(fold(sentence)))


def _answered(question: str, answer: str) -> Clause:
    """Return the words that a short answer takes over from its question, negated after a "no"."""
    given = [word for clause in read_clauses(answer) for word in clause]
    denies = not LISTS["negations"].isdisjoint(words(answer)[:2])
    asked = [replace(word, about="self") for clause in read_clauses(question) for word in clause]
    if any(word.among(given) for word in asked):  # it picks one of the choices, and not the others
        choices = {word for pair in pairwise(asked) if pair[1].after in ("or", "ou") for word in pair}
        asked = [word for word in asked if word not in choices]
    for word in asked:  # "No, York" denies the Leeds in "Do you live in Leeds?", but not the living
        word.negated = None if denies and given and word is not asked[-1] else denies or word.negated
    return asked


def _opens_with_name(statement: str, speakers: set[str]) -> bool:
    """Tell whether the first word is a subject other than the speaker's name or "the user"."""
    return not speakers.intersection(words(statement)) and bool(_SUBJECT.match(statement))


def _points_back(message: str, heard: list[Term]) -> bool:
    return not LISTS["pointers"].isdisjoint(words(message)) or any(word.is_relative for word in heard)


def _has_new_name(names: list[Term], claim: list[Term], heard: list[Term], background: list[Term]) -> bool:
    """Tell whether a name comes from nowhere. It must be spelt as it was said: Indiana is not India."""

    def is_in(name: Term, others: list[Term], around: list[Term]) -> bool:
        spelt = [word for word in others if name.text == word.text or (name.sense and name.matches(word))]
        return (
            any(word.after == name.after or word.after not in LISTS["qualifiers"] for word in spelt)
            or (not name.text.isascii() and name.among(others))  # Russian, for one, declines its names
            or (len(name.text) > 1 and name.text in _initials(others))
            or any(len(w.text) > 1 and w.text in _initials(around) and name.text[0] in w.text for w in others)
        )

    new = [name for name in names if not is_in(name, heard, claim)]
    # A name from another turn may stand for a pronoun, but not where the message has a name of its own.
    taken = {word.after for word in heard if word.is_name and not word.among(claim)}
    return any(name.after in taken or not is_in(name, background, claim) for name in new)


def _initials(text: list[Term]) -> str:
    return "".join(word.text[0] if word.is_name else " " for word in text)


def _is_about_someone_else(
    claim: list[Term], heard: list[Term], speakers: set[str], people: set[str]
) -> bool:
    """Tell whether the speaker's news is given to a listener, or a relative's to the speaker."""
    shared = [word for word in heard if not (word.is_framing or word.text in people) and word.among(claim)]
    about = [word.about for word in shared]
    if claim and not claim[0].after and claim[0].text in people - speakers:
        is_subject = any(word.after == claim[0].text for word in heard if word.among(claim))
        return not is_subject and about.count("listener") <= about.count("self")
    has_subject = claim and claim[0].is_name and not claim[0].after and claim[0].text not in speakers
    return set(about) == {"relative"} and not has_subject and not any(word.is_relative for word in claim)


def _changes_polarity(claimed: list[Clause], said: list[Clause]) -> bool:
    """Tell whether a clause affirms what was denied, denies what was not, or reverses a comparison."""
    claim, heard = list(chain(*claimed)), list(chain(*said))
    compares = any(word.after == "than" for word in heard)
    for clause in claimed:
        shared = [sum(word.among(each) for word in clause) for each in said]
        closest = [w for each, count in zip(said, shared, strict=True) if count == max(shared) for w in each]
        agreements = []
        for word in clause:
            others = [other for other in closest if word.matches(other)]
            others = [other for other in others if other.after == word.after] or others
            after = {other.after for other in others}
            if after == {"formerly"} and word.text.endswith("s"):
                return True
            if compares and others and word.after == "than" and "than" not in after:
                return True
            polarities = {other.negated for other in others}
            if others and None not in (word.negated, *polarities):
                agreements.append(word.negated in polarities)
        # The last word is usually the object: "I don't eat meat, but I love fish" affirms the fish.
        if agreements and (not agreements[-1] or 2 * sum(agreements) < len(agreements)):
            return True
    return any(word.negated for word in claim) and all(word.negated is False for word in heard)


def _missing_words(claimed: list[Clause], said: list[Clause], embed: Embed | None) -> str | None:
    """Return a reason if too few of the statement's words were said, or one that matters was not."""
    claim, heard = list(chain(*claimed)), list(chain(*said))
    content = [word for word in claim if not word.is_framing] or claim
    new = [word for word in content if not (word.among(heard) or word.is_name)]  # names are checked by now
    pairs, related = compare_words(new, [word for word in heard if not word.is_framing], embed)
    restated = {word: other for word, other in pairs if not other.among(claim)}
    new = [word for word in new if word not in restated]
    if not content or len(content) - len(new) < _LEAST_SHARED * len(content):
        return "its messages say too little of it"
    left_out = [w for w in heard if not (w.among(claim) or w in restated.values())]
    is_short = sum(not word.is_name for word in claim) <= _SHORT
    unrelated = {word for word in new if word not in related and not word.is_number}
    for clause in claimed:
        # A gloss is the writer's own ("jazz music"), but a clause or an item of its own is a new fact.
        is_order = bool(clause) and clause[0].text in ("always", "toujours")
        own = [word for word in clause if not word.is_framing]
        if (is_short or is_order) and own and set(own) <= set(new):
            return _INVENTED
    if len(unrelated) >= len(heard) + is_short or (is_short and len(unrelated) > 1):
        return _INVENTED
    if any(_displaces(word, claimed, said, left_out) for word in new if is_short or word.is_relative):
        return _INVENTED
    if claim[0] in new and claim[0].is_relative and not left_out:  # "I'm a pilot" is not about a father
        return "its messages say it of someone else"
    wishes = (wished for wish, wished in pairwise(heard) if wish in left_out and wish.sense == "plan")
    return "its messages only wish for it" if claim[0].after and claim[0].among(wishes) else None


def _displaces(word: Term, claimed: list[Clause], said: list[Clause], left_out: list[Term]) -> bool:
    """Tell whether the message has another word in this one's place: peanuts for shellfish."""
    ours = next(around for each, around in _neighbours(claimed) if each is word)
    for other, theirs in _neighbours(said):
        # A relative may go by any name: "my other half".
        is_alternative = other.sense or other.is_relative or not (other.is_framing or word.is_relative)
        inflected = word.text.startswith(other.text[: max(3, len(other.text) - 1)])  # "vivo" and "vive"
        is_hedge = word.negated and other.text in LISTS["hedges"]  # "left Acme" and "no longer works there"
        if other in left_out and is_alternative and not (inflected or is_hedge):
            same = [a.matches(b) if a and b else a is b for a, b in zip(ours, theirs, strict=True)]
            if any(ours) and (all(same) or (same[0] and ours[0] and word.after == other.after)):
                return True
    return False


def _neighbours(text: list[Clause]) -> Iterator[tuple[Term, tuple[Term | None, Term | None]]]:
    for clause in text:
        yield from zip(clause, zip([None, *clause], [*clause[1:], None], strict=False), strict=False)
