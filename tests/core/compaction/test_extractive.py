import json
from dataclasses import replace

from langgraph_souvenir.core.compaction.extractive import extract_summary
from langgraph_souvenir.core.compaction.recurrence import recurring
from langgraph_souvenir.core.compaction.summaries import summary_of
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Event, Outdated, Record
from langgraph_souvenir.core.serial import to_json
from tests.support.basics import START, day

EVENT = Event(START, "summarised", "test")


def said(text, origin="user", number=0, **fields):
    times = dict.fromkeys(("occurred_at", "said_at", "last_said_at"), day(number))
    return Record(id=f"{number}{text[:20]}", text=text, kind="episodic", origin=origin, **times, **fields)


def summarised(*sources):
    return summary_of(sources, extract_summary(sources), EVENT)


def test_news_is_kept_with_its_speaker_and_day_and_praise_is_not():
    text = extract_summary(
        [
            said("Hey Omar! Great to see you. I joined a rowing club in Leeds yesterday.", speaker="Ida"),
            said("Wow, Ida, that sounds amazing! My sister opened a bakery in York.", speaker="Omar"),
        ]
    )
    assert text.split("\n") == [
        "Ida (2024-03-04): I joined a rowing club in Leeds yesterday.",
        "Omar: My sister opened a bakery in York.",
    ]


def test_speakers_survive_a_second_level():
    first = summarised(said("Which ferry goes to Corsica?"), said("Take the night boat from Nice.", "agent"))
    second = summarised(said("The lease ends with the tenancy.", "agent", 1, speaker="User: boss"))
    assert first.text == "User: Which ferry goes to Corsica?\nAssistant: Take the night boat from Nice."
    assert summarised(first, second).text == "User: Which ferry goes to Corsica?"
    assert summarised(second).text == "Assistant User boss: The lease ends with the tenancy."


def test_the_users_words_lead_and_the_assistants_code_and_questions_stay_out():
    text = extract_summary(
        [
            said("Flask 2.3.1 serves Jinja2 templates on port 5000.", "agent"),
            said("hi my kettle arrived cracked"),
            said("@app.route('/refund', methods=['POST'])\nWhich Bramley KT-200 was it?", "agent"),
            said("(Asked: No problem. Should it go to the same address?) no, my office"),
            said("Replacement RPL-9912 arrives on Friday.", "agent"),
        ]
    )
    assert [line.partition(": ")[2] for line in text.split("\n")] == [
        "hi my kettle arrived cracked",
        "(Asked: Should it go to the same address) no, my office",
        "Replacement RPL-9912 arrives on Friday.",
    ]


def test_a_long_sentence_stays_one_line_at_the_next_level():
    first = summarised(said(f"I am planning {'a long and winding trip ' * 20}to Oban."))
    assert first.text.endswith("…") and summarised(first).text == first.text


def test_pasted_words_are_marked():
    text = extract_summary([said("Here is his email:\nI am a surgeon at a hospital in Lagos.")])
    assert "User (quoting): I am a surgeon" in text


def test_outdated_words_are_left_out_even_if_nothing_else_is_left():
    episode = said("I live in Lyon. The tram stops by the old market.")
    partly = replace(episode, outdated=(Outdated(0, 15, day(1)),))
    assert extract_summary([partly]) == "User: The tram stops by the old market."
    wholly = summarised(replace(episode, outdated=(Outdated(0, len(episode.text), day(1)),)))
    assert text_at(wholly) == ""
    assert "lyon" in wholly.key_terms


def test_a_huge_summary_fits_a_record_and_keeps_its_rare_terms():
    common = tuple(f"共通{n}" for n in range(20_000))
    sources = [replace(said("Notes.", number=n), level=3, key_terms=(*common, f"rare{n}")) for n in range(8)]
    summary = summarised(*sources)
    assert len(json.dumps(to_json(summary), separators=(",", ":"))) < 192_000
    assert {f"rare{n}" for n in range(8)} <= set(summary.key_terms)


def repeated(*texts, **fields):
    return [
        fact.text for fact in recurring([said(t, number=n, **fields) for n, t in enumerate(texts)], [], [])
    ]


def test_a_recurring_fact_leaves_out_the_day_and_the_number_that_change():
    runs = [f"Ran {n} km along the river path this morning." for n in (5, 7, 6)]
    assert repeated(*runs) == ["Comes up repeatedly: “Ran […] km along the river path.”"]
    assert repeated(*runs[:2]) == []
    assert repeated(*runs, origin="agent") == []


def test_denials_questions_and_pasted_words_do_not_recur():
    crash = "The billing export crashed on the staging server."
    assert repeated(crash, crash, "The billing export has not crashed on the staging server.") == []
    assert repeated(*["Has the billing export crashed on the staging server?"] * 3) == []
    assert repeated(*[f"Translate this: {crash}"] * 3) == []
