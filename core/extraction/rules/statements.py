"""Cutting a sentence into statements that each stand alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.extraction.rules.reading import Reading, read

_TASTES = {"preference", "constraint", "habit"}


@dataclass(slots=True)
class Statement:
    """A clause, with the setting before it and the reasons after it."""

    lead: str
    body: str

    @property
    def text(self) -> str:
        return self.lead + self.body


def statements(sentence: str, language: Language, antecedent: str = "") -> list[Statement]:
    """What the sentence asserts. `antecedent` is who "she" or "he" would be: "my daughter"."""
    found: list[Statement] = []
    current: Statement | None = None
    lead = ""
    parts = list(_parts(sentence, language))
    if role := language.role(sentence):
        found.append(Statement("", role))
        parts = parts[1:]
    for number, (joint, reason, part) in enumerate(parts):
        bare = plain(without_quotes(part))
        skipped = match.end() if (match := language.filler.match(bare)) else 0
        body, bare = part[skipped:], bare[skipped:]
        if ":" in joint and not found and number and not _is_label(parts[number - 1][2], language):
            break  # "Bob: I am a surgeon"
        if not bare:
            continue
        if language.unreal.match(bare):
            if current and " " + bare[:2] in (" if", " si") and "," not in joint:
                current.body += joint + part
            break
        if number == 0 and sentence.endswith("?") and len(parts) == 1 and not skipped:
            break  # "I live in Paris?"
        if antecedent and not current and (person := language.person.match(bare)):
            body = antecedent + body[person.end() :]
        inline = match.end() if (match := language.inline_lead.match(bare)) else 0
        start = body[inline:]
        if not language.parse(start) and current and not reason and not inline:
            start = language.carry_subject(current.body, joint + body) or ""
        elif not (clause := language.parse(start)) or (clause.implied and current):
            start = ""
        if start and not (current and _belongs(current.body, start, reason, language)):
            current = Statement(lead + body[:inline], start)
            found.append(current)
            lead = ""
        elif current and (start or not _leaves(joint, reason, bare, language)):
            current.body += joint + part
        elif not current and (lead or language.lead.match(bare)) and not language.aside.match(bare):
            lead = (lead[:-2] + joint if lead else "") + body + ", "
        else:
            current, lead = None, ""
    return found


def _parts(sentence: str, language: Language) -> Iterator[tuple[str, bool, str]]:
    """Each stretch between joints, with the joint before it and whether that gives a reason."""
    start, joint, reason = 0, "", False
    for match in language.joint.finditer(plain(without_quotes(sentence))):
        yield joint, reason, sentence[start : match.start()]
        start, joint, reason = match.end(), sentence[match.start() : match.end()], bool(match["reason"])
    yield joint, reason, sentence[start:]


def _is_label(part: str, language: Language) -> bool:
    return bool(language.filler.fullmatch(plain(part)))


def _leaves(joint: str, reason: bool, bare: str, language: Language) -> bool:
    """Whether the sentence turns here from its statement to a request or a comment."""
    if language.listener.search(bare):
        return True
    if reason:
        return False
    return bool(language.aside.match(bare)) and not (joint.strip() in ("and", "et") and " " not in bare)


def _belongs(first: str, second: str, reason: bool, language: Language) -> bool:
    """Whether the second clause is needed to understand the first, or the other way round."""
    one, other = _reading(first, language), _reading(second, language)
    if not one or one.frame.single or one.frame.proof == "never":
        return False
    if not other or other.frame.proof == "never":
        return reason and one.frame.category in _TASTES
    if other.frame.single:
        return False
    if reason:
        return True
    if one.frame.category not in _TASTES | {"health"} or other.frame.category not in _TASTES:
        return False
    # "I dislike long texts and prefer audio": the second half alone does not say for what.
    return one.negated or other.negated or one.frame.category == "health" or other.dangles


def _reading(text: str, language: Language) -> Reading | None:
    clause = language.parse(text)
    return read(clause, language) if clause else None
