"""Splitting a sentence into clauses, and reading who and what a clause is about."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.languages import Language
from langgraph_souvenir.core.text.terms import fold, fold_in_place

About = Literal["i", "we", "kin", "thing"]


@dataclass(frozen=True)
class Clause:
    """A stretch of a sentence, with any setting that leads up to it: "When I travel, I prefer trains"."""

    sentence: str
    language: Language
    start: int
    body: int  # where the setting ends
    end: int
    is_reason: bool = False  # it follows "because" or "so"
    is_asserted: bool = True  # it is no question, supposition or reported speech

    @property
    def text(self) -> str:
        return self.sentence[self.start : self.end]

    @cached_property
    def folded(self) -> str:
        return fold_in_place(without_quotes(self.text))

    @cached_property
    def normal(self) -> str:
        """The folded words, in the one spelling that the rules know."""
        return self.language.normalised(fold(self.folded))


@dataclass(frozen=True, slots=True)
class Predicate:
    """What a clause says of its subject, in the one spelling that the rules know: "live in lyon"."""

    words: str
    about: About
    subject: str = ""  # as in `Claim`
    negated: bool = False


def split_clauses(sentence: str, language: Language) -> list[Clause]:
    """Cut only where a new subject or a request begins, so that each clause is whole."""
    folded = fold_in_place(without_quotes(sentence))
    clauses: list[Clause] = []
    start, body, is_reason, is_asserted = 0, 0, False, True
    for joint in [*language["joint"].finditer(folded), None]:
        end, after = joint.span() if joint else (len(folded), len(folded))
        if start == body:
            start = body = min(skip_filler(folded, start, language), after)
        if start >= end or (joint and not _opens_clause(joint, language)):
            continue
        words = folded[body:end]
        if (
            joint
            and joint[0] == ", "
            and language["lead"].fullmatch(words)
            and not language["unreal"].match(words)
        ):
            body = after
            continue
        is_asserted = is_asserted and not language["unreal"].match(words)
        asks = not joint and not clauses and not start and folded.endswith("?") and "," not in folded
        clauses.append(Clause(sentence, language, start, body, end, is_reason, is_asserted and not asks))
        if joint and ":" in joint[0] and len(words.split()) < 3 and not language["heading"].search(words):
            is_asserted = False  # "Bob: I am a surgeon"
        start, body, is_reason = after, after, bool(joint and joint["reason"])
    return [_with_inline_lead(clause, folded) for clause in clauses]


def parse(words: str, language: Language) -> Predicate | None:
    """Find the subject of a clause, if that is the user, a relative or a thing of theirs."""
    normal = language.normalised(fold(words))
    if not (match := language["subject"].match(normal)):
        return None
    rest = normal[match.end() :]
    kin = " ".join(filter(None, [language.synonyms.get(match["kin"], match["kin"]), match["name"]]))
    if match["thing"] is not None or match["whose"]:
        affirmed, negations = re.subn(rf"{language['negation'].pattern} ", "", rest)
        return Predicate(affirmed, "thing", kin, bool(negations))
    kept: list[str] = []
    negated, remaining = False, rest.split()
    # Negations and adverbs stand around the first verb.
    while remaining and sum(not language["auxiliary"].fullmatch(word) for word in kept) < 2:
        has_verb = bool(kept) and not language["auxiliary"].fullmatch(kept[-1])
        if has_verb and (len(kept) > 1 or language["clause_end"].fullmatch(remaining[0])):
            break  # a later "not" is about something else: "I'm deaf so don't phone"
        word = remaining.pop(0)
        if language["negation"].fullmatch(word):
            negated = True
        elif not language["adverb"].fullmatch(word):
            third_person = not kept and word != "was" and language["verb_ending"].fullmatch(word[-4:])
            kept.append(word[:-1] if third_person else word)
    return Predicate(" ".join(kept + remaining), "kin" if kin else "we" if match["we"] else "i", kin, negated)


def skip_filler(folded: str, at: int, language: Language) -> int:
    """Return where the words start after any "oh, by the way"."""
    while match := language["fillers"].match(folded, at):
        at = match.end()
    return at


def _opens_clause(joint: re.Match[str], language: Language) -> bool:
    folded, after = joint.string, joint.end()
    if language["joint_subject"].search(folded, max(0, joint.start() - 40), after + 1):
        return False
    opening = language["opening"].match(folded, skip_filler(folded, after, language))
    return bool(joint["break"] or opening or language["supposing"].match(folded, after))


def _with_inline_lead(clause: Clause, folded: str) -> Clause:
    """Start the clause's body after a leading time that has no comma: "Last week I moved"."""
    lead = clause.language["inline_lead"].match(folded, clause.body)
    return replace(clause, body=lead.end()) if lead else clause
