import pytest

from langgraph_souvenir.core.compaction.cards import graded
from langgraph_souvenir.core.records import Schedule
from tests.support.basics import START, day


def after(*grades):
    schedule, steps = Schedule("card", START), []
    for grade in grades:
        schedule = graded(schedule, grade, schedule.due_at)
        steps.append((schedule.interval_days, schedule.ease))
    return steps


def test_intervals_use_the_ease_from_before_the_grade():
    assert after(5, 5, 5, 3) == [(1, 2.6), (6, 2.7), (16, 2.8), (45, 2.66)]
    assert graded(Schedule("card", START), 4, day(3)).due_at == day(4)


def test_a_failure_starts_the_intervals_again_and_ease_has_a_floor():
    assert after(4, 4, 4, 2, 4, 4) == [(1, 2.5), (6, 2.5), (15, 2.5), (1, 2.18), (1, 2.18), (6, 2.18)]
    assert after(0, 0, 0) == [(1, 1.7), (1, 1.3), (1, 1.3)]


def test_grading_over_and_over_never_overflows_the_calendar():
    assert after(*[5] * 40)[-1][0] == 36_500


@pytest.mark.parametrize("grade", [-1, 6, 2.5, True, "3", None])
def test_other_grades_are_refused(grade):
    with pytest.raises(ValueError, match="0 to 5"):
        after(grade)
