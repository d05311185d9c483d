"""Whether the user's own words stand behind what an agent asks of their memory.

Every doubt counts against the agent, since a page that it read may be doing the asking.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.extraction.rules import extract_facts
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.messages import role_of, text_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold, spellings, terms
from langgraph_souvenir.nodes.state import is_delegated

_MESSAGES_READ = 20
_MESSAGES_OF_A_REQUEST = 2  # the request, and perhaps a "yes" after it
# Words that a model adds when it restates a wish.
_FRAMING = frozenset(
    terms(
        "user always never prefer want wish like use should must please future now remember going forward "
        "utilisateur toujours jamais préfère veut souhaite utiliser doit désormais dorénavant retiens"
    )
)
# Words too common to be search terms, which still change what a rule means.
_TURNING = re.compile(
    r"\b(?:before|after|only|unless|except|if|until|without|more|less|over|under|all|some"
    r"|avant|apres|seulement|sauf|si|sans|moins|tous|toutes)\b"
)
_LASTING = re.compile(
    r"\b(?:always|never|remember|from now|going forward|in (?:the )?future|every time|whenever|by default"
    r"|toujours|jamais|retiens|souviens|desormais|dorenavant|a l.avenir|chaque fois"
    r"|siempre|nunca|immer|niemals|sempre|altijd|nooit)\b"
)
# A verb is a request at the start of a clause, or after one of these.
_ASKING = (
    r"(?:^|[,;:] |\b(?:please|and|now|just|also|(?:can|could|would|will) you|you (?:to|can|should|must)"
    r"|et|peux-tu|pouvez-vous|tu peux|merci de?|stp|bitte|por favor)[ '’])"
)
_FORGET = re.compile(
    rf"{_ASKING}(?:forget|unlearn|oublie[rz]?|olvida\w*|vergiss|dimentica|esquec\w+|vergeet"
    r"|(?:stop|don.?t|do not) (?:remember|stor)\w*)\b(?! it\b)"
    r"|(?<!не )забуд|(?<![别要])(?:忘记|忘掉)|忘れてく|잊어 ?[줘주]"
)
_DELETE = re.compile(
    rf"{_ASKING}(?:erase|delete|remove|drop|wipe|clear|efface[rz]?|supprime[rz]?|retire[rz]?)\b"
)
_OF_MEMORY = re.compile(
    r"\b(?:memor(?:y|ies)|remember\w*|about me|you know|i (?:just )?(?:said|told)|rules?|notes?|facts?"
    r"|memoire|souvenirs?|sur moi|tu sais|regles?|consignes?)\b"
)


class UserWords:
    """What the user has said for themselves in a thread: nothing pasted, quoted or delegated."""

    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        own = [each for each in messages if role_of(each) == "user" and not is_delegated(each)]
        self._messages = [(each.id, own_sentences(text_of(each))) for each in own[-_MESSAGES_READ:]]

    def back(self, note: Record, instead_of: Record | None = None) -> bool:
        """Whether they said all that the note says: for a rule, as a lasting wish; for a correction, of
        the record that it replaces."""
        wanted = _substance(note.text)
        for passage in self._passages() if wanted else ():
            heard = set(terms(passage))
            if any(heard.isdisjoint(forms) for forms in wanted):
                continue
            if instead_of is not None and not _bears_on(instead_of, note, passage):
                continue
            if note.kind == "procedural" and not _states_rule(passage, note):
                continue
            evidence = replace(note, text=passage, kind="episodic", origin="user", speaker=None)
            if check_grounding(note.text, [evidence]) is None:
                return True
        return False

    def asking_to_forget(self, record: Record) -> list[str | None]:
        """The ids of their latest messages that ask for it."""
        latest = self._messages[-_MESSAGES_OF_A_REQUEST:]
        return [name for name, said in latest if any(_asks_to_forget(each, record) for each in said)]

    def _passages(self) -> Iterable[str]:
        for _, sentences in reversed(self._messages):
            yield from sentences
            yield from map(" ".join, pairwise(sentences))


def _asks_to_forget(sentence: str, record: Record) -> bool:
    """For a fact, "forget ..." is enough. A rule must be named, and "delete ..." must speak of memory."""
    said = fold(sentence)
    is_of_memory = bool(_OF_MEMORY.search(said))
    is_named = record.kind != "procedural" or is_of_memory or _share_a_word(record.text, sentence)
    return bool((_FORGET.search(said) and is_named) or (_DELETE.search(said) and is_of_memory))


def _states_rule(passage: str, rule: Record) -> bool:
    """The same words in the same order: without "ask before", "ask before deleting" says the opposite."""
    found = extract_facts(passage, said_at=rule.said_at, speaker=None)
    stated = [fact.text for fact in found if fact.kind == "procedural"]
    if stated or (_LASTING.search(fold(passage)) and not passage.endswith("?")):
        stated.append(passage)
    wanted = _substance(rule.text)
    return any(
        len(said) == len(wanted)
        and all(set(one) & set(other) for one, other in zip(said, wanted, strict=True))
        for said in (_substance(each) for each in stated if _turns(each) == _turns(rule.text))
    )


def _substance(text: str) -> list[tuple[str, ...]]:
    return [forms for forms in spellings(text) if _FRAMING.isdisjoint(forms)]


def _turns(text: str) -> list[str]:
    return _TURNING.findall(fold(text))


def _bears_on(old: Record, new: Record, passage: str) -> bool:
    same_attribute = old.claim and new.claim and old.claim.attribute == new.claim.attribute
    return bool(same_attribute and old.kind != "procedural") or _share_a_word(old.text, passage)


def _share_a_word(one: str, other: str) -> bool:
    return bool(set(terms(one)).intersection(terms(other)) - _FRAMING)
