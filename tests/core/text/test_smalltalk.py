import pytest

from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms


@pytest.mark.parametrize(
    "text",
    ["I have a son.", "car", "What is AI?", "I'm from the US.", "I am in IT", "I'm Will.", "J'ai un ours."],
)
def test_a_word_that_is_spelt_like_a_stop_word_still_says_something(text):
    assert not is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "Thanks a ton!",
        "GOT IT",
        "Will do",
        "ok merci, thank you",
        "Comment ça va ?",
        "C'est parfait",
        "À plus",
    ],
)
def test_formulas_and_stop_words_are_small_talk(text):
    assert is_small_talk(text)


def test_a_french_stop_word_is_a_term_in_english():
    assert terms("New car!") == ["new", "car"] and "car" not in terms("Je pars car il pleut.")
