from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph

from langgraph_souvenir import ExtractNode, Memory, RecallNode
from tests.support.basics import user


def failures(count):
    for n in range(count):
        yield AIMessage("", tool_calls=[{"name": "deploy", "args": {"target": n}, "id": f"call{n}"}])
        yield ToolMessage("Error: the deploy timed out", tool_call_id=f"call{n}", status="error")


def test_setbacks_shift_recall_only_when_asked_for(tmp_path, clock):
    for affect in (False, True):
        with Memory(tmp_path / str(affect), clock=clock, affect=affect) as memory:
            memory.observe(failures(2), user_id="ann", thread_id="1")
            hit = memory.recall("Why did the deploy time out?", user_id="ann")[0]
            assert ("affect" in hit.parts) == affect and (hit.record.importance > 0.5) == affect
            clock.advance(days=3)
            assert "affect" not in memory.recall("Why did the deploy time out?", user_id="ann")[0].parts


def test_a_team_shares_one_mode_and_its_section_says_so(folder, clock):
    with Memory(folder, clock=clock, affect=True) as memory:
        memory.remember("The deploy needs the blue runner.", space="atlas")

        def work(state):
            return {"messages": list(failures(2)) if state["messages"][-1].text == "Deploy it." else []}

        steps = [RecallNode(memory, spaces=lambda _: ["atlas"]), work, ExtractNode(memory)]
        graph = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "RecallNode").compile()

        def run(name, *messages):
            config = {"configurable": {"thread_id": name, "user_id": name}}
            return graph.invoke({"messages": list(messages)}, config)["messages"][0].text

        assert "Working mode" not in run("bob", user("What does the deploy need?"))
        run("ann", user("Deploy it."))
        assert "Working mode: caution" in run("cy", user("What does the deploy need?"))
