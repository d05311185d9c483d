import pytest

from langgraph_souvenir.core.languages import ENGLISH, FRENCH, language_of, word_set


@pytest.mark.parametrize("language", [ENGLISH, FRENCH], ids=["english", "french"])
def test_every_list_and_pattern_compiles_and_none_is_empty(language):
    names = [*language._data["words"], *language._data["patterns"]]
    assert {name for name in names if language[name].fullmatch("")} <= {"article", "few", "modifiers"}
    assert all(rule.pattern.match("") is None for rules in language.rules.values() for rule in rules)


def test_a_sentence_is_read_in_its_own_language():
    assert [language_of(text) for text in ("J'habite à Lyon", "I live in Lyon", "")] == [
        FRENCH,
        ENGLISH,
        ENGLISH,
    ]


def test_the_list_of_kin_covers_both_languages():
    assert {"mum", "sister", "dog", "soeur", "chat"} <= word_set("kin")
