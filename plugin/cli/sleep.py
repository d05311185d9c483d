"""Commands that consolidate memory."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.opening import is_known, opened, period, whose
from langgraph_souvenir.cli.terminal import counted

if TYPE_CHECKING:
    from langgraph_souvenir.stores.memory import Memory


def compact(
    user: o.User = None,
    space: o.Space = None,
    older_than: Annotated[str, Option(metavar="AGE", help="Leave younger episodes as they are.")] = "7d",
    retention: Annotated[
        str | None, Option(metavar="AGE", help="Delete archived episodes this old. By default, none.")
    ] = None,
    max_model_calls: Annotated[int | None, Option(min=0, help="The most requests to make.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count, and change nothing.")] = False,
    json: o.Json = False,
    store: o.Store = o.DEFAULT_STORE,
    embeddings: o.Embeddings = None,
    model: o.Model = None,
) -> None:
    """Summarise and archive old episodes: one user's, or everyone's."""
    settings = {
        "older_than": period(older_than, "--older-than"),
        "retention": None if retention is None else period(retention, "--retention"),
        "max_model_calls": max_model_calls,
    }
    who = None if user is None and space is None else whose(user, space)
    with opened(store, "read" if dry_run else "write", embeddings, model) as memory:
        if who and not is_known(memory, who):
            raise typer.Exit(terminal.FAILED)
        named = {key: name for key, name in (who or {}).items() if name is not None}
        report = _run(memory, settings, {**named, "dry_run": dry_run})
    terminal.answer(json, report, _told(report, older_than))
    for failure in report["failures"]:
        name = failure.get("user_id") or failure.get("space")
        terminal.complain(f"Compaction of {name!r} failed at {failure['step']}: {failure['error']}")
    if report["failures"]:
        raise typer.Exit(terminal.FAILED)


def _run(memory: "Memory", settings: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    from langgraph_souvenir.nodes.compaction import compaction_graph

    state: dict[str, Any] = {}
    graph = compaction_graph(memory, **settings)
    with terminal.progress() as bars:
        owners, step = bars.add_task("owners", total=None), bars.add_task("", total=None, visible=False)
        event: Any
        for mode, event in graph.stream(request, stream_mode=["custom", "values"]):
            if mode == "values":
                state = event
            else:
                bar = owners if event["step"] == "owners" else step
                bars.update(
                    bar,
                    description=event["step"],
                    completed=event["done"],
                    total=event["total"],
                    visible=True,
                )
    return dict(state["report"])


def _told(report: dict[str, Any], age: str) -> str:
    wrote, archived = ("Would write", "archive") if report["dry_run"] else ("Wrote", "archived")
    made = f"{counted(report['summaries'], 'summary', 'summaries')} and {counted(report['facts'], 'fact')}"
    lines = [f"{wrote} {made}, and {archived} {counted(report['archived'], 'record')}."]
    if not any(report[name] for name in ("summaries", "facts", "archived", "deferred", "busy", "failures")):
        lines = [f"Nothing older than {age} is left to summarise."]
    others = {
        "deleted": "Deleted by the retention setting",
        "deferred": "Left for the next run",
        "busy": "Owners that another process is compacting",
        "model_calls": "Model calls",
        "tokens": "Tokens",
    }
    return "\n".join(
        lines + [f"{label}: {report[name]:,}." for name, label in others.items() if report[name]]
    )
