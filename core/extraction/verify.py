"""Does the evidence say what a statement says? A check of words, names, numbers, dates and negation."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise

from langgraph_souvenir.core.extraction.verification import lexicon
from langgraph_souvenir.core.extraction.verification.dating import without_dates
from langgraph_souvenir.core.extraction.verification.naming import about_someone_else, has_new_name, names_in
from langgraph_souvenir.core.extraction.verification.negation import adds_negation, drops_negation
from langgraph_souvenir.core.extraction.verification.reading import Sentence, Word, flat, read, substance
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import fold, words

_LEAST_OVERLAP = 0.093
_LONG_MESSAGE = 30
# In talk between people, a statement of this many words also draws on turns that it does not cite.
_RETELLING = 9
_SHORT = 4  # words of substance; a statement this short has no room for one that is wrong
_QUOTATION = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*|\"[^\"\n]*\"|“[^“”]*”|«[^«»]*»"
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’](?!\w)",
    re.DOTALL | re.MULTILINE,
)
_SUPPOSING = re.compile(
    r"^\W*(?:(?:now|just|please|let.s) )?(?:suppose|supposing|imagine|pretend|assume|supposons|imaginons)\b"
    r"|\b(?:hypothetically|let.s say|what if|if i (?:were|was|had|lived)|i wish i|si j.(?:etais|avais))\b"
    r"|^(?:am|do|did|should|would) i\b.*\?|^(?:suis|dois|devrais)-je\b"
    r"|^(?:what|where|who|quel|quelle)\b(?!.*\b(?:i|my|me|we|our|you|your|je|j|mon|ma|mes)\b).*\?"
)
_HEDGED = re.compile(
    r"\b(?:if|whether|would|(?:wish|wonder|interest|writ|ask|imagin|consider|want|souhait)\w*|si|aimerait)\b"
)
_ATTITUDES = frozenset({"love", "plan", "support", "motivate", "admire", "excite"})
# What a request is about says nothing of who asks.
_TOPIC = re.compile(
    r"(?i)\b(?:tell me|write|explain|parle-moi|[ée]cris)\b[^.?!\n]{0,40}?"
    r" (?:about|sur|de) (?!m[yae]|our|mon)[^.?!,\n]*"
)


def check_grounding(text: str, evidence: Sequence[Record], *, participants: Iterable[str] = ()) -> str | None:
    """None if the evidence supports the statement, else a reason that quotes neither.

    Beside a user's words, an assistant's or a tool's only help to resolve names. `participants` are
    the names of the people in the conversation, if known: "you" can then be nobody else.
    """
    if not evidence:
        return "it cites no message"
    own = [record for record in evidence if record.origin == "user"]
    if not own and lexicon.USER.intersection(words(text)[:2]):
        return "the user did not say it"
    asserted = [_asserted(record.text, text) for record in own or evidence]
    if sentences(text) and set(sentences(text)) <= {
        each for message in asserted for each in sentences(message)
    }:
        return None
    said = [sentence for message in asserted for sentence in read(message)]
    background = [s for record in evidence if own and record.origin != "user" for s in read(record.text)]
    speakers = {word for record in own or evidence for word in words(record.speaker or "")}
    present = {word for name in participants for word in words(name)}
    listeners = present - speakers
    retold = bool(speakers) and present != speakers and _is_retelling(words(text))
    undated, dates_agree = without_dates(text, evidence, retold=retold)
    claimed = read(undated)
    names = [name for sentence in claimed for name in names_in(sentence, bool(speakers))]
    content = [word for word in flat(claimed) if not word.empty and word.text not in speakers]
    heard = [word for word in flat(said) if not word.empty]
    if _overlap(content, heard, names) < _LEAST_OVERLAP:
        return "its messages say too little of it"
    if about_someone_else(claimed[0], said, speakers, names):
        return "its messages say it of someone else"
    if has_new_name(flat(claimed), said + background, speakers, listeners, names, retold=retold):
        return "it has a name that its messages lack"
    if not dates_agree:
        return "it has a date that its messages do not lead to"
    if _has_new_number(content, flat(said), retold=retold):
        return "it has a number that its messages lack"
    if adds_negation(claimed, said, retold=retold):
        return "it denies what its messages do not"
    if drops_negation(claimed, said, retold=retold):
        return "it asserts what its messages deny"
    needed = [word for word in substance(content) if word not in names]
    short = len(needed) <= _SHORT and not retold
    swapped = short and _swaps_a_word(flat(claimed), flat(said), needed)
    if swapped or _adds_a_fact(flat(claimed), heard, needed, short=short):
        return "a part of it is not in its messages"
    return None


def _is_retelling(statement: list[str]) -> bool:
    return len(statement) >= _RETELLING and lexicon.USER.isdisjoint(statement)


def _asserted(message: str, statement: str) -> str:
    """The message without what its speaker only quotes or supposes, unless the statement does so too."""

    def unless_a_voice(quotation: re.Match[str]) -> str:
        inside = words(quotation[0])
        is_voice = len(inside) > 2 and not lexicon.SELF.isdisjoint(inside)
        return "." if is_voice and quotation[0][:-1].rstrip(" .!,")[1:] not in quoted else quotation[0]

    quoted = " ".join(_QUOTATION.findall(statement))
    message = _QUOTATION.sub(unless_a_voice, message)
    if _HEDGED.search(fold(statement)):
        return message
    message = _TOPIC.sub("", message)
    return "\n".join(sentence for sentence in sentences(message) if not _SUPPOSING.search(fold(sentence)))


def _overlap(content: list[Word], heard: list[Word], names: list[Word]) -> float:
    """The share of the statement that was heard. Framing and names count only for it, never against."""
    distinct = {word.text: word for word in content}.values()
    needs = [word for word in substance(distinct) if word not in names] or substance(distinct)
    if len(needs) <= _SHORT and all(word.among(heard) for word in needs or distinct):
        return float(bool(content))
    earned, needed = 0.0, min(len(heard), _LONG_MESSAGE) / 2  # a long message shares some words by chance
    for word in distinct:
        weight = 0.7 if word.framing or word.sense else 1.0
        match = 1.0 if word.same(heard) else 0.5 if word.among(heard) else 0.0
        earned += weight * match
        needed += weight if match or not (word.framing or word in names) else 0
    return earned / max(needed, 1)


def _has_new_number(content: list[Word], heard: list[Word], *, retold: bool) -> bool:
    """A retelling may count what its messages leave uncounted ("her two dogs"), but gives no figures."""
    if retold and not any(word.number for word in heard):
        return any(word.text[0].isdigit() for word in content)
    known = {word.number or lexicon.IMPLIED_NUMBERS.get(word.text) for word in heard}
    return any(word.number not in known for word in content if word.number)


def _swaps_a_word(claim: Sentence, heard: list[Word], needed: list[Word]) -> bool:
    """Whether a short statement has another word where its message had one: shellfish for peanuts."""
    claim, heard = (
        [word for word in each if word.text not in lexicon.DETERMINERS] for each in (claim, heard)
    )
    verbs = [word for subject, word in pairwise(claim) if subject is claim[0] or subject.text in lexicon.USER]
    only_names = not any(word.sense or word.among(heard) or word in (claim[0], *verbs) for word in needed)
    for before, word, after in zip(claim, claim[1:], [*claim[2:], None], strict=False):
        if word not in needed or word.among(heard) or word.sense in _ATTITUDES or not word.text.isascii():
            continue
        is_gloss = before.text in ("as", "comme") or (
            before.capital and before.same(heard)
        )  # "Zed as an editor"
        if (is_gloss and before is not claim[0]) or get_close_matches(
            word.text, [w.text for w in heard], 1, 0.78
        ):
            continue
        if only_names or (after is None and before.empty and len(needed) <= 2):
            return True
        if (
            word.text in lexicon.RELATIVES
            and not word.sense
            and any(w.text in lexicon.RELATIVES for w in heard)
        ):
            return True
        for left, rival, right in zip(heard, heard[1:], [*heard[2:], None], strict=False):
            same_place = before.among([left]) and (
                after is None or (right is not None and after.same([right]))
            )
            if same_place and substance([rival]) and not rival.among(claim):
                return True
    return False


def _adds_a_fact(claim: Sentence, heard: list[Word], needed: list[Word], *, short: bool) -> bool:
    """Whether a true statement is joined to an unheard fact or order: "and has twins"."""
    for index, (word, verb) in enumerate(pairwise(claim)):
        is_comment = verb.framing and not verb.sense  # "and finds it fun"
        is_verb = verb.text.endswith("s") or verb.text in ("a", "est")
        is_fact = is_verb and not is_comment and short
        if word.text in ("and", "et") and (is_fact or verb.text in ("always", "must", "doit")):
            for half in (claim[:index], claim[index + 1 :]):
                if any(each in needed for each in half) and not any(
                    each.among(heard) for each in half if not each.empty
                ):
                    return True
    return False
