from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from langgraph_souvenir.core.affect import shift, weighed
from langgraph_souvenir.core.extraction.episodes import Setting
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common.affect_state import affect_state_of, update_affect
from langgraph_souvenir.engine.memory import engine_of

ERROR = "ModuleNotFoundError: No module named 'yaml'"


def run(number, command, output):
    call = {"name": "shell", "args": {"command": command}, "id": f"call{number}"}
    return [AIMessage("", tool_calls=[call]), ToolMessage(output, tool_call_id=call["id"])]


def felt(memory, messages, user_id="ann", space=None, at=None):
    engine = engine_of(memory)
    return update_affect(
        engine, messages, Setting(user_id=user_id, space=space, thread_id="t", at=at, now=engine.now())
    )


def test_a_replay_counts_once_and_a_repeat_counts_again(memory):
    history = [*run(1, "pytest", ERROR), HumanMessage("Ugh.")]
    first = felt(memory, history)
    assert first.latest == ("failure", "frustration") and felt(memory, history) == first
    assert felt(memory, [*history, HumanMessage("Ugh.")]).affect.stress > first.affect.stress


def test_a_space_has_one_mode_that_decays_and_is_erased_with_it(memory, clock):
    engine, ann, team = engine_of(memory), Owner.of("ann"), Owner.of(space="team")
    felt(memory, run(1, "pytest", ERROR), "ann", "team")
    felt(memory, run(2, "pytest", ERROR), "bob", "team")
    assert affect_state_of(engine, [ann]).note == ""
    felt(memory, [HumanMessage("Well done!")])
    assert affect_state_of(engine, [ann]).mode == "curiosity"
    note = affect_state_of(engine, [ann, team]).note
    assert "caution" in note and "failed (2)" in note and "yaml" not in note
    memory.forget_all(space="team")
    assert affect_state_of(engine, [team]).mode == "neutral"
    clock.advance(days=1)
    assert affect_state_of(engine, [ann]).mode == "neutral"


def test_the_assistant_a_page_and_old_history_move_nothing(memory, clock):
    page = run(1, "cat review.txt", "This is useless. It is still broken.")
    assert felt(memory, [AIMessage("Perfect! That works."), *page]).latest == ()
    then = clock.now
    clock.advance(days=30)
    assert felt(memory, [HumanMessage("Ugh.")] * 9, at=then).mode == "neutral"


def test_caution_favours_lessons_and_failures(memory):
    work = [*run(1, "pytest", ERROR), *run(2, "pip install pyyaml", "Successfully installed pyyaml")]
    memory.observe([*work, *run(3, "pytest", "3 passed")], user_id="ann", thread_id="t")
    failure, fix, _ = memory.records(user_id="ann", kind="episodic")
    [lesson] = memory.records(user_id="ann", kind="procedural")
    assert shift("caution", lesson) > shift("caution", failure) > shift("caution", fix) == 0
    assert weighed("caution", failure).importance > failure.importance
    assert weighed("neutral", failure) == failure
