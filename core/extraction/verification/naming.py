"""Whether a statement is about the people and places that its evidence is about."""

import re
from itertools import pairwise

from langgraph_souvenir.core.extraction.verification import lexicon
from langgraph_souvenir.core.extraction.verification.reading import Sentence, Word, flat, substance

_VERB = re.compile(
    r"s|is|has|was|had|and|can|will|does|did|est|a|\w{2,}(?:s|ed|ly)|went|took|got|made|won|met"
)
_GREETINGS = frozenset({"hey", "hi", "hello", "thanks", "wow", "yeah", "oh", "congrats", "salut", "merci"})
_POSSESSIVES = frozenset({"my", "our", "ma", "mon", "mes", "notre", "nos"})
_SECOND_PERSON = frozenset({"you", "your", "ya", "tu", "te", "ton", "ta", "tes", "vous", "votre"})
_THIRD_PERSON = frozenset({"he", "him", "his", "she", "her", "il", "elle", "lui"})
_POINTING_BACK = frozenset({"it", "there", "that", "y"})
_NAMING = frozenset({"named", "called", "is", "appelle", "est", *lexicon.RELATIVES})
_PLACING = frozenset({"in", "at", "chez"})


def names_in(sentence: Sentence, has_speaker: bool) -> list[Word]:
    """The capitalised words. The first counts only if it looks like the subject."""
    first, *rest = sentence
    names = [word for word in rest if word.capital and not word.empty and not word.number]
    common = first.empty or first.framing or first.number or first.sense or first.text.endswith("ing")
    leads_verb = bool(rest and _VERB.fullmatch(rest[0].text))
    unlike_verb = has_speaker and not first.text.endswith(("s", "ed", "ly"))
    return [first, *names] if first.capital and not common and (leads_verb or unlike_verb) else names


def about_someone_else(claim: Sentence, said: list[Sentence], speakers: set[str], names: list[Word]) -> bool:
    """The speaker's news given to the listener, or a relative's given to the speaker."""
    best = max(said, key=lambda sentence: sum(word.among(sentence) for word in substance(claim)))
    texts = [word.text for word in best]
    if (
        names
        and names[0].text not in speakers
        and (names[0] is claim[0] or not _names_speaker(claim, speakers))
    ):
        places = [(sentence, word) for sentence in said for word in sentence if _is_named(names[0], word)]
        only_addressed = bool(speakers and places) and all(_is_addressed(*place) for place in places)
        told_of_listener = lexicon.SELF.isdisjoint(texts) and not _SECOND_PERSON.isdisjoint(texts)
        return only_addressed and (not told_of_listener or _names_speaker(claim, speakers))
    if any(word.text in lexicon.RELATIVES or word.sense in ("family", "child") for word in claim):
        return False
    theirs = texts[0] in _POSSESSIVES and not lexicon.RELATIVES.isdisjoint(texts[1:3])
    named = any(name.same(best[1:4]) for name in names) or any(
        word.among(claim) for word in substance(best[1:2])
    )
    return theirs and not named and lexicon.SELF.isdisjoint(texts[1:])


def has_new_name(
    claim: Sentence, said: list[Sentence], speakers: set[str], listeners: set[str], names: list[Word]
) -> bool:
    """Whether a name comes from nowhere.

    A name may stand for "he" or "she". Between named speakers it may also be the listener's, or one that
    came up earlier. It may never displace a name that the evidence has.
    """
    heard = flat(said)
    new = [
        name
        for name in names
        if not any(_is_short_for(speaker, name.text) for speaker in speakers)
        and not any(_is_named(name, word) for word in heard)
        and not _is_acronym(name, heard)
        and not any(_is_acronym(word, names) and name.text[0] in word.text for word in heard)
    ]
    if _names_speaker(claim, speakers):
        new = [name for name in new if name is claim[0] or name.text not in listeners]
    if not new or new[0] is claim[0]:
        return bool(new)
    unused = [
        (sentence, word)
        for sentence in said
        for word in _proper_nouns(sentence)
        if not any(_is_named(name, word) or _is_acronym(word, names) for name in names)
    ]
    if not all(_is_listener(sentence, word, listeners) for sentence, word in unused):
        return True
    texts = {word.text for word in heard}
    listener_is_known = bool(unused or listeners)
    in_company = bool(speakers) and _names_speaker(claim, speakers)
    in_company &= not (listener_is_known and any(_is_person(name, claim) for name in new))
    places = [claim.index(name) for name in new]
    if (
        in_company
        and texts & _SECOND_PERSON
        and all(claim[min(i + 1, len(claim) - 1)].text == "s" for i in places)
    ):
        return False
    leads = {claim[index - 1].text for index in places}
    rest = [word for word in substance(claim) if word not in names]
    if leads & _NAMING:
        return not (in_company and texts & _THIRD_PERSON and leads <= {"named", "called"})
    if leads & _PLACING:
        return not (in_company and len(rest) >= 3 and texts & _POINTING_BACK)
    return not texts & _THIRD_PERSON and not (in_company and len(rest) >= 3)


def _proper_nouns(sentence: Sentence) -> list[Word]:
    found = [word for before, word in pairwise(sentence) if before.text not in ":()"]
    first, *rest = sentence
    opens_name = bool(rest) and rest[0].capital and not rest[0].empty and not _is_addressed(sentence, rest[0])
    if opens_name or [word.text for word in rest[:2]] == ["and", "i"]:
        found.append(first)
    return [word for word in substance(found) if word.capital and not word.sense]


def _is_listener(sentence: Sentence, name: Word, listeners: set[str]) -> bool:
    if listeners:
        return any(_is_short_for(name.text, listener) for listener in listeners)
    return _is_addressed(sentence, name) and sentence.index(name) <= 5


def _names_speaker(claim: Sentence, speakers: set[str]) -> bool:
    return any(word.text in speakers or word.text in lexicon.USER for word in claim)


def _is_person(name: Word, claim: Sentence) -> bool:
    """Whether the name stands where a first name could, rather than a place's or a title's."""
    index = claim.index(name)
    before, after = claim[index - 1], claim[min(index + 1, len(claim) - 1)]
    if after.text != "s" and (before.text in _PLACING | _NAMING | lexicon.DETERMINERS or after.capital):
        return False
    return not before.capital or before is claim[0]


def _is_named(name: Word, word: Word) -> bool:
    # Common words may match by their first letters alone; Christina and Christopher may not.
    same = name.text == word.text or any(len(form) >= len(name.text) - 3 for form in name.forms & word.forms)
    short = word.capital and not word.empty and _is_short_for(word.text, name.text)
    return (
        same
        or short
        or (len(word.text) > 5 and name.text.startswith(word.text))
        or (name.sense is not None and name.sense == word.sense)
    )


def _is_short_for(one: str, other: str) -> bool:
    """Mel and Melanie, Japan and Japanese."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 1 and long.startswith(short) and len(long) - len(short) > 1)


def _is_acronym(name: Word, others: list[Word]) -> bool:
    initials = "".join(word.text[0] if word.capital else " " for word in others)
    return name.capital and not name.empty and len(name.text) > 1 and name.text in initials


def _is_addressed(sentence: Sentence, name: Word) -> bool:
    index = sentence.index(name)
    before = sentence[index - 1].text if index else ","
    after = sentence[index + 1].text if index + 1 < len(sentence) else ","
    opens = index <= 2 and not any(word.empty for word in sentence[:index])
    return before in _GREETINGS or (not after[0].isalnum() and (not before[0].isalnum() or opens))
