from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.text.dates import find_periods

THURSDAY = datetime(2022, 3, 3, 12, tzinfo=UTC)


def rows(table):
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]


def days(text, **options):
    periods = find_periods(text, relative_to=THURSDAY, **options)
    return [(period.start.date().isoformat(), (period.end - period.start).days) for period in periods]


@pytest.mark.parametrize(
    ("text", "start", "length"),
    rows("""
    7 May 2023 | 2023-05-07 | 1
    May 7th, 2023 | 2023-05-07 | 1
    on the 7th of May, 2023 | 2023-05-07 | 1
    Sunday, 7 May 2023 | 2023-05-07 | 1
    December 1,2023 | 2023-12-01 | 1
    on the 17th | 2022-02-17 | 1
    Sept. 5 | 2021-09-05 | 1
    le 1er août 2021 | 2021-08-01 | 1
    2021-04-05T10:00:00Z | 2021-04-05 | 1
    25/12/2021 | 2021-12-25 | 1
    due on 04/05/2021 | 2021-04-05 | 1
    je pars le 04/05/2021 | 2021-05-04 | 1
    29 February | 2020-02-29 | 1
    What happened in June? | 2021-06-01 | 30
    in May 2023 | 2023-05-01 | 31
    2021-04 | 2021-04-01 | 30
    en février | 2022-02-01 | 28
    summer 2022 | 2022-06-01 | 92
    winter of 2020 | 2020-12-01 | 90
    l’été dernier | 2021-06-01 | 92
    this winter | 2021-12-01 | 90
    2023 | 2023-01-01 | 365
    what did I do in 2020 with Ann | 2020-01-01 | 366
    yesterday | 2022-03-02 | 1
    last night | 2022-03-02 | 1
    the day before yesterday | 2022-03-01 | 1
    après-demain | 2022-03-05 | 1
    aujourd’hui | 2022-03-03 | 1
    last week | 2022-02-21 | 7
    last weekend | 2022-02-26 | 2
    la semaine prochaine | 2022-03-07 | 7
    next month | 2022-04-01 | 30
    l'année dernière | 2021-01-01 | 365
    last Thursday | 2022-02-24 | 1
    next Thursday | 2022-03-10 | 1
    last Fri | 2022-02-25 | 1
    mardi dernier | 2022-03-01 | 1
    last March | 2021-03-01 | 31
    3 days ago | 2022-02-28 | 1
    a couple of months ago | 2022-01-01 | 31
    il y a deux ans | 2020-01-01 | 366
    dans 3 jours | 2022-03-06 | 1
    in the past 10 days | 2022-02-21 | 11
    """),
)
def test_a_date_is_found(text, start, length):
    assert days(text) == [(start, int(length))]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "What does Ann like?",
            "this may be wrong",
            "you may march on",
            "June is my aunt",
            "31 February 2021",
        ),
        *(
            "PAY-2017",
            "port 2020",
            "$2000",
            "2000 users",
            "v1.2020",
            "Cyberpunk 2077",
            "I wrote it in two days",
        ),
        *(
            "every Tuesday",
            "on Mondays",
            "on the 3rd floor",
            "le mardi",
            "my last week at work",
            "the last day of school",
            "il a été",
        ),
    ],
)
def test_other_words_are_no_date(text):
    assert days(text) == []


@pytest.mark.parametrize(
    ("text", "start"), rows("in June | 2022-06-01\non Monday | 2022-03-07\nin two days | 2022-03-05")
)
def test_a_plan_looks_ahead(text, start):
    assert days(text, ahead=True)[0][0] == start


def test_spans_come_in_order_and_locate_the_words():
    text = "İ déjà: hier, puis le 7 mai 2023"
    periods = find_periods(text, relative_to=THURSDAY)
    assert [(text[slice(*p.span)], p.relative) for p in periods] == [("hier", True), ("7 mai 2023", False)]


def test_days_are_those_of_the_speaker():
    tokyo = datetime(2022, 3, 3, 1, tzinfo=timezone(timedelta(hours=9)))
    (period,) = find_periods("yesterday", relative_to=tokyo)
    assert (period.start.date(), period.start.tzinfo) == (date(2022, 3, 2), tokyo.tzinfo)


PIECES = (
    "last next this in ago 0 29 999 2020 May February week years days Monday summer il y a dans dernier / - İ"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES.split()), max_size=8), st.datetimes(timezones=st.just(UTC)), st.booleans()
)
def test_any_words_on_any_day_give_sound_periods(words, now, ahead):
    text, reached = " ".join(words), 0
    for period in find_periods(text, relative_to=now, ahead=ahead):
        assert period.start < period.end
        assert reached <= period.span[0] < period.span[1] <= len(text)
        reached = period.span[1]
