"""Whether a statement is about the people and places that its evidence is about."""

import re
from difflib import get_close_matches
from itertools import pairwise, takewhile

from langgraph_souvenir.core.extraction.verification import lexicon
from langgraph_souvenir.core.extraction.verification.reading import Sentence, Word, flat, substance

_VERB = re.compile(
    r"s|is|has|was|had|and|can|will|does|did|est|a|\w{2,}(?:s|ed|ly)|went|took|got|made|won|met"
)
_GREETINGS = frozenset({"hey", "hi", "hello", "thanks", "wow", "yeah", "oh", "congrats", "salut", "merci"})
_POSSESSIVES = frozenset({"my", "our", "ma", "mon", "mes", "notre", "nos"})
_SECOND_PERSON = frozenset({"you", "your", "ya", "tu", "te", "ton", "ta", "tes", "vous", "votre"})
_THIRD_PERSON = frozenset({"he", "him", "his", "she", "her", "il", "elle", "lui"})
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
    if (
        names
        and names[0].text not in speakers
        and (names[0] is claim[0] or not _names_speaker(claim, speakers))
    ):
        places = [(sentence, word) for sentence in said for word in sentence if _is_named(names[0], word)]
        only_addressed = bool(speakers and places) and all(_is_addressed(*place) for place in places)
        return only_addressed and not _is_said_of_listener(claim, said, speakers)
    best = max(said, key=lambda sentence: sum(word.among(sentence) for word in substance(claim)))
    texts = [word.text for word in best]
    if any(word.text in lexicon.RELATIVES or word.sense in ("family", "child") for word in claim):
        return False
    theirs = texts[0] in _POSSESSIVES and not lexicon.RELATIVES.isdisjoint(texts[1:3])
    named = any(name.same(best[1:4]) for name in names) or any(
        word.among(claim) for word in substance(best[1:2])
    )
    return theirs and not named and lexicon.SELF.isdisjoint(texts[1:])


def has_new_name(
    claim: Sentence,
    said: list[Sentence],
    speakers: set[str],
    listeners: set[str],
    names: list[Word],
    *,
    retold: bool,
) -> bool:
    """Whether a name comes from nowhere.

    A name may stand for "he", "she" or "you", and in a retelling for something that came up earlier.
    It may never displace a name that the evidence has.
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
    new = [name for name in new if name is claim[0] or name.text not in listeners]
    if not new:
        return False
    if new[0] is claim[0]:
        may_listen = new[0].text in listeners or (retold and not listeners)
        is_thing = retold and bool(listeners) and not may_listen and _names_speaker(claim, speakers)
        if not (is_thing or (may_listen and _is_said_of_listener(claim, said, speakers))):
            return True
        new = new[1:]
    unused = [
        (sentence, word)
        for sentence in said
        for word in _proper_nouns(sentence)
        if not any(_is_named(name, word) or _is_acronym(word, names) for name in names)
    ]
    texts = {word.text for word in heard}
    rivals = [(sentence, word) for sentence, word in unused if not _is_listener(sentence, word, listeners)]
    may_be_you = retold and not listeners and len(new) == 1 and _is_person(new[0], claim)
    if new and any(not may_be_you or _in_one_place(new[0], claim, word, at) for at, word in rivals):
        return True
    unnamed_listener = bool(unused or listeners) and listeners.isdisjoint(word.text for word in claim)
    if unnamed_listener and any(_is_person(name, claim) for name in new):
        return _THIRD_PERSON.isdisjoint(texts) and not (retold and _is_own_news(claim, texts))
    if retold or not new:
        return False
    if speakers and texts & _SECOND_PERSON and all(_is_person(name, claim) for name in new):
        return False
    return not all(_stands_for_a_pronoun(name, claim, said) for name in new)


def _stands_for_a_pronoun(name: Word, claim: Sentence, said: list[Sentence]) -> bool:
    """Whether the name is where "he" or "she" was, and the message does not itself say who that is."""
    if any(word.text in lexicon.RELATIVES for word in flat(said)):
        return False
    pronouns = ((word, sentence) for sentence in said for word in sentence if word.text in _THIRD_PERSON)
    return any(_in_one_place(name, claim, *pronoun) for pronoun in pronouns)


def _in_one_place(name: Word, claim: Sentence, rival: Word, sentence: Sentence) -> bool:
    """Whether the two names follow the same word, or lead to the same."""
    here, there = claim.index(name), sentence.index(rival)
    return any(
        ours.same(sentence[there + step : there + step + 1])
        for step in (-1, 1)
        for ours in claim[here + step : here + step + 1]
    )


def _is_own_news(claim: Sentence, texts: set[str]) -> bool:
    """Whether it tells of the speaker's own life, where a new name is a pet's or a friend's."""
    courtesy = any(word.sense in ("support", "grateful", "admire", "congratulate") for word in claim)
    return not courtesy and texts.isdisjoint(_SECOND_PERSON) and not texts.isdisjoint(lexicon.SELF)


def _is_said_of_listener(claim: Sentence, said: list[Sentence], speakers: set[str]) -> bool:
    """Whether "thanks for your support" or "you are so good at chess" is what the statement reports."""
    predicate = substance(takewhile(lambda word: word.text not in speakers, claim[1:]))
    theirs: list[Word] = []
    own: list[Word] = []
    for sentence in said:
        whose: list[Word] = []
        for before, word in pairwise([sentence[0], *sentence]):
            if word.text in _SECOND_PERSON or (before.text, word.text) == ("thanks", "for"):
                whose = theirs
            elif word.text in ("i", "my", "je", "j"):
                whose = own
            whose.append(word)
    return sum(word.among(theirs) for word in predicate) > sum(word.among(own) for word in predicate)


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
        or (word.capital and len(word.text) > 6 and bool(get_close_matches(name.text, [word.text], 1, 0.92)))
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
