"""A short answer is stored with the question that it answers: "(Asked: Which city?) Leeds"."""

import re

_EXCHANGE = re.compile(r"\(Asked: ([^\n]*?)\) (.*)", re.DOTALL)


def with_question(question: str, answer: str) -> str:
    """Join an answer to its question, if there is one. Brackets in the question become square."""
    one_line = " ".join(question.split()).replace("(", "[").replace(")", "]")
    return f"(Asked: {one_line}) {answer}" if one_line else answer


def split_exchange(text: str) -> tuple[str, str]:
    """Return the assistant's question, or "" if the text holds none, and the speaker's own words."""
    found = _EXCHANGE.fullmatch(text)
    return (found[1], found[2]) if found else ("", text)


def unmarked(text: str) -> str:
    """Return the text without the word "Asked", which would make all short answers resemble each other."""
    return " ".join(split_exchange(text)) if text.startswith("(Asked: ") else text
