"""Finding the assistant's question that a short message answers."""

import re

from langgraph_souvenir.core.text.sentences import sentences, shortened
from langgraph_souvenir.core.text.smalltalk import is_courtesy, is_small_talk
from langgraph_souvenir.core.text.terms import terms, words

_FEW_WORDS, _MOST_WORDS, _MOST_CHARACTERS = 6, 18, 160
_QUESTION_CHARACTERS, _OPTION_CHARACTERS = 200, 100
_READ = 4_000
_LAST_SENTENCES = 3  # a question may be followed by a remark or two
_OPTION = re.compile(
    r"(?im)(?:^[^\w\n]{0,6}(?:option )?|\s\(?(?=\d\)))([1-9a-e])[.):]\W*\s(.+?)(?=\s\(?\d\)|$)"
)
_CHOICE = re.compile(
    r"(?i)(?<![\w.,$'’])([1-9a-e])(?=\s*(?:$|[;!)—-]|[,.](?!\d)|(?:please|pls|because|then|car|stp)\b))"
)
_ORDINALS = (
    "first|1st|premi[eè]re?",
    "second|2nd|deuxi[eè]me",
    "third|3rd|troisi[eè]me",
    "fourth|4th|quatri[eè]me",
)
_LAST = re.compile(r"(?i)\b(?:last one|the last\W*$|l[ea] derni[eè]re?\W*$)")
_OFFER = re.compile(r"(?i)\b(?:i|me|je|j|m|would you like|do you want|veux-tu|voulez-vous|souhaitez-vous)\b")


def question_answered(reply: str, answer: str) -> str:
    """Return what the assistant's reply asked, if the user's message is a short answer to it; else "".

    A numbered option that the answer chooses comes with the question. A wrong guess does little harm, since
    the question was really asked.
    """
    count = len(words(answer))
    if not reply or len(answer) > _MOST_CHARACTERS or not 0 < count <= _MOST_WORDS:
        return ""
    if answer.rstrip().endswith("?") or is_courtesy(answer):
        return ""
    reply = reply[-_READ:]
    question, option = _last_question(_OPTION.sub("", reply).replace("**", "")), _chosen(reply, answer)
    if not option and count > _FEW_WORDS and _OFFER.search(question):  # a new request, not an answer
        return ""
    return f"{question} {option}".strip()


def _last_question(text: str) -> str:
    """Return the closing questions; if they have few words of their own, after the sentence before them."""
    said = sentences(text)
    asking = [n for n, each in enumerate(said) if each.endswith(("?", "？")) and not is_courtesy(each)]
    if not asking or asking[-1] < len(said) - _LAST_SENTENCES:
        return ""
    last = asking[-1]
    leans = last > 0 and (
        last - 1 in asking or (len(terms(said[last])) < 3 and not is_courtesy(said[last - 1]))
    )
    return shortened(" ".join(said[last - leans : last + 1]), _QUESTION_CHARACTERS)


def _chosen(reply: str, answer: str) -> str:
    options = {label.lower(): text for label, text in _OPTION.findall(reply)}  # of two lists, the last
    labels = [label.lower() for label in _CHOICE.findall(answer)]
    ordinals = zip(_ORDINALS, options, strict=False)
    labels += [label for ordinal, label in ordinals if re.search(rf"(?i)\b(?:{ordinal})e?\b", answer)]
    labels += list(options)[-1:] if _LAST.search(answer) else []
    if len(options) < 2 or len(labels) != 1 or labels[0] not in options:
        return ""
    return f"{labels[0]}: {options[labels[0]].replace('**', '')[:_OPTION_CHARACTERS].strip()}"


def offer_accepted(reply: str, answer: str) -> str:
    """Return the offer that ends the assistant's reply, if the user's message is a bare go-ahead."""
    is_bare = is_small_talk(answer) and not is_courtesy(answer)
    offers = [each for each in sentences(reply[-_READ:])[-_LAST_SENTENCES:] if not is_small_talk(each)]
    return (
        shortened(offers[-1], _QUESTION_CHARACTERS)
        if is_bare and offers and _OFFER.search(offers[-1])
        else ""
    )
