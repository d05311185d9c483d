"""Cutting a sentence into statements that each stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.extraction.rules.reading import Reading, concrete_words, read

_TASTES = {"preference", "constraint", "habit"}


@dataclass(slots=True)
class Statement:
    """A clause, with the setting before it and the reasons after it."""

    lead: str
    body: str

    def reading(self, language: Language) -> Reading | None:
        clause = language.parse(self.body)
        return read(clause, language) if clause else None


def statements(sentence: str, language: Language, antecedent: str = "") -> list[Statement]:
    """What the sentence asserts. `antecedent` is who "she" or "he" would be: "my daughter"."""
    if not language.personal.search(plain(sentence)):
        return []
    for pattern, replacement in language.restatements:
        sentence = pattern.sub(replacement, sentence)
    found: list[Statement] = []
    current: Statement | None = None
    lead = ""
    parts = list(_parts(sentence, language))
    for number, (joint, reason, part) in enumerate(parts):
        bare = plain(without_quotes(part))
        skipped = _length(language.filler, bare)
        body, bare = part[skipped:], bare[skipped:]
        if ":" in joint and not found and not language.heading.search(plain(parts[number - 1][2])):
            break  # "Bob: I am a surgeon"
        if len(parts) == 1 and sentence.endswith("?") and not skipped:
            break  # "I live in Paris?"
        if language.unreal.match(bare):
            if current and bare.startswith(("even if", "unless", "meme si")):
                current.body += joint + part
            break
        if not bare:
            continue
        if antecedent and not current and (person := _length(language.person, bare)):
            body = antecedent + body[person:]
        opened = _opened(body, bare, joint, current, language)
        if opened and not (current and _belongs(current, opened, reason, language)):
            current, opened.lead, lead = opened, lead + opened.lead, ""
            found.append(current)
        elif current and (opened or not _leaves(joint, reason, bare, language)):
            current.body += joint + part
        elif (
            not current
            and (_is_open(lead, language) or language.lead.match(bare))
            and not language.aside.match(bare)
        ):
            lead = (lead[:-2] + joint if lead else "") + body + ", "
        else:
            current, lead = None, ""
    return found


def _opened(
    body: str, bare: str, joint: str, current: Statement | None, language: Language
) -> Statement | None:
    """The statement that starts here, if one does."""
    inline = _length(language.inline_lead, bare)
    clause = language.parse(body[inline:])
    if clause and not (clause.implied and current):
        return Statement(body[:inline], body[inline:])
    carried = (
        current and not _is_listing(current, language) and language.carry_subject(current.body, joint + body)
    )
    return Statement("", carried) if carried else None


def _is_listing(statement: Statement, language: Language) -> bool:
    """Whether "I swim, hike" still waits for its "and play chess"."""
    reading = statement.reading(language) if ", " in statement.body else None
    return bool(reading and reading.frame.category == "habit")


def _is_open(lead: str, language: Language) -> bool:
    """Whether a lead may go on after a joint: "Due to back pain and asthma" may, "Yesterday" may not."""
    return bool(lead) and not language.inline_lead.match(
        f"{plain(lead)[:-2]} {'je' if language.code == 'fr' else 'i'}"
    )


def _length(pattern: re.Pattern[str], bare: str) -> int:
    return match.end() if (match := pattern.match(bare)) else 0


def _parts(sentence: str, language: Language) -> Iterator[tuple[str, bool, str]]:
    """Each stretch between joints, with the joint before it and whether that gives a reason."""
    start, joint, reason = 0, "", False
    for match in language.joint.finditer(plain(without_quotes(sentence))):
        if match.lastgroup == "bound":
            continue
        yield joint, reason, sentence[start : match.start()]
        start, joint, reason = match.end(), sentence[match.start() : match.end()], bool(match["reason"])
    yield joint, reason, sentence[start:]


def _leaves(joint: str, reason: bool, bare: str, language: Language) -> bool:
    """Whether the sentence turns here from its statement to a request or a comment."""
    if language.listener.search(bare):
        return True
    if reason:
        return False
    if plain(joint).strip()[:1] in ("-", ";") and len(concrete_words(bare, language)) < 2:
        return True
    return bool(language.aside.match(bare))


def _belongs(first: Statement, second: Statement, reason: bool, language: Language) -> bool:
    """Whether the second clause is needed to understand the first, or the other way round."""
    one = first.reading(language)
    if not one or one.frame.single:
        return False
    if not (other := second.reading(language)):
        # "I can't eat nuts, I'm allergic"
        return (reason or "allergi" in second.body) and one.frame.category in _TASTES | {"health"}
    if other.frame.single or other.frame.category == "health":
        return False  # it must be able to change, or never to fade, on its own
    if reason:
        return True
    if one.frame.category not in _TASTES | {"health"} or other.frame.category not in _TASTES:
        return False
    # "I dislike long texts and prefer audio": the second half alone does not say for what.
    return one.negated != other.negated or other.dangles
