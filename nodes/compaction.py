"""The compaction graph.

    select ─► compact ─► report
                └─ for each owner: generalise ─► summarise ─► expire ─► link ─► fade

The graph has no cycle: the loops over owners, levels and chains are inside the nodes, so no amount
of memory reaches the recursion limit. The store holds the progress, and the state only names and counts.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated, Any

from langchain_core.runnables import RunnableLambda
from langgraph.channels import EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from typing_extensions import TypedDict

from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.offload import offload
from langgraph_souvenir.engine.compaction.run import Allowance, Policy, Run, check_cap
from langgraph_souvenir.engine.compaction.runs import keep_run
from langgraph_souvenir.engine.compaction.steps import compact_owner
from langgraph_souvenir.engine.memory import Memory, engine_of

Graph = CompiledStateGraph[Any, Any, Any, Any]


class CompactionRequest(TypedDict, total=False):
    """The graph's input. Its keys last one step, so that no run inherits them from a checkpoint."""

    user_id: Annotated[str, EphemeralValue]
    space: Annotated[str, EphemeralValue]
    dry_run: Annotated[bool, EphemeralValue]
    max_model_calls: Annotated[int, EphemeralValue]


class Outcome(TypedDict, total=False):
    report: dict[str, Any]


class _State(CompactionRequest, Outcome, total=False):
    plan: dict[str, Any]


def compaction_graph(
    memory: Memory,
    *,
    older_than: timedelta = timedelta(days=7),
    retention: timedelta | None = None,
    max_model_calls: int | None = None,
) -> Graph:
    """Build a graph that summarises and archives old episodes, then links and fades what is left.

    Args:
        memory: The memory to compact. Its model, if it has one, writes the summaries.
        older_than: Younger episodes are left as they are.
        retention: Archived episodes this old are deleted. By default none ever is.
        max_model_calls: The most requests that one run may make. The rest waits for the next run.

    Returns:
        A graph. Its input is `{"user_id": ...}`, `{"space": ...}`, or `{}` for everyone, to which `"dry_run"`
        and `"max_model_calls"` may be added. Its output is a `"report"` of counts and failures.

    Raises:
        TypeError: `older_than` or `retention` is not a timedelta.
        ValueError: A period or the number of calls is negative.

    Example:
        >>> report = compaction_graph(memory).invoke({"user_id": "ann"})["report"]
    """
    engine = engine_of(memory)
    return Compactor(engine, Policy(older_than, retention, max_model_calls), engine.repository.owners).graph()


@dataclass(frozen=True)
class Compactor:
    """The graph's nodes. The scheduler gives it its own idea of everyone, and a way to stop."""

    engine: Engine
    policy: Policy
    everyone: Callable[[], list[Owner]]
    stop: threading.Event = field(default_factory=threading.Event)

    def graph(self) -> Graph:
        def compact(state: _State) -> Outcome:
            return self._compact(state["plan"], threading.Event())

        async def acompact(state: _State) -> Outcome:
            cancelled = threading.Event()
            try:
                return await offload(None, self._compact, state["plan"], cancelled)
            finally:
                cancelled.set()  # a thread cannot be cancelled, only asked to end

        builder = StateGraph(_State, input_schema=CompactionRequest, output_schema=Outcome)
        nodes: dict[str, Any] = {
            "select": self._select,
            "compact": RunnableLambda(compact, acompact),
            "report": self._report,
        }
        builder.add_sequence(list(nodes.items()))
        return builder.add_edge(START, "select").compile(name="compaction")

    def _select(self, state: _State) -> _State:
        named = "user_id" in state or "space" in state  # a None must never widen a run to everyone
        owner = Owner.of(state.get("user_id"), state.get("space")) if named else None
        if not isinstance(dry_run := state.get("dry_run") or False, bool):
            raise TypeError(f"dry_run must be True or False, not {dry_run!r}.")
        caps = (check_cap(state.get("max_model_calls")), self.policy.max_model_calls)
        cap = min((cap for cap in caps if cap is not None), default=None)
        return {"plan": {"owner": owner and [owner.type, owner.name], "dry_run": dry_run, "cap": cap}}

    def _compact(self, plan: dict[str, Any], cancelled: threading.Event) -> Outcome:
        engine, runtime = self.engine, get_runtime()
        engine.repository.check_usable()
        ends = (cancelled, self.stop, engine.repository.closed)
        run = Run(
            engine=engine,
            policy=self.policy,
            now=engine.now(),
            dry_run=plan["dry_run"],
            model=Allowance(engine.model, plan["cap"]) if engine.model else None,
            progress=lambda step, done, of: runtime.stream_writer({"step": step, "done": done, "total": of}),
            stopping=lambda: runtime.drain_requested or any(end.is_set() for end in ends),
        )
        owners = [Owner(*plan["owner"])] if plan["owner"] else self.everyone()
        run.progress("owners", 0, len(owners))
        try:
            for done, owner in enumerate(owners, 1):
                if run.stopping():
                    break
                compact_owner(run, owner)
                run.progress("owners", done, len(owners))
        finally:
            run.tally_model_usage()
        return {"report": run.report()}

    def _report(self, state: _State) -> Outcome:
        if not state["plan"]["dry_run"]:
            keep_run(self.engine, state["report"])
        return {"report": state["report"]}
