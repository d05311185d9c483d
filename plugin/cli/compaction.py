"""Commands that consolidate memory."""

from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import render, terminal
from langgraph_souvenir.cli.arguments import Whose, is_known, period, whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.cli.terminal import counted
from langgraph_souvenir.core.records import Record

if TYPE_CHECKING:
    from langgraph_souvenir.core.compaction.cards import Card
    from langgraph_souvenir.engine.memory import Memory

_ALL_CARDS = 100_000


def compact(
    user: o.User = None,
    space: o.Space = None,
    older_than: Annotated[str, Option(metavar="AGE", help="Leave younger episodes as they are.")] = "7d",
    retention: Annotated[
        str | None, Option(metavar="AGE", help="Delete archived episodes this old. By default, none.")
    ] = None,
    max_model_calls: Annotated[
        int | None, Option(metavar="N", min=0, help="The most requests to make.")
    ] = None,
    dry_run: Annotated[bool, o.flag("--dry-run", help="Count, and change nothing.")] = False,
    json: o.Json = False,
    model: o.Model = None,
    *,
    store: Store,
) -> None:
    """Summarise and archive old episodes: one user's, or everyone's."""
    settings = {
        "older_than": period(older_than, "--older-than"),
        "retention": None if retention is None else period(retention, "--retention"),
        "max_model_calls": max_model_calls,
    }
    who = None if user is None and space is None else whose(user, space)
    with store.open("read" if dry_run else "write", model) as memory:
        if who and not is_known(memory, who):
            raise typer.Exit(terminal.FAILED)
        named = {key: name for key, name in (who or {}).items() if name is not None}
        report = _run(memory, settings, {**named, "dry_run": dry_run})
    terminal.answer(json, report, _describe(report, older_than))
    for failure in report["failures"]:
        name = failure.get("user_id") or failure.get("space")
        terminal.complain(f"Compaction of {name!r} failed at {failure['step']}: {failure['error']}")
    if report["failures"]:
        raise typer.Exit(terminal.FAILED)


def review(
    user: o.User = None,
    space: o.Space = None,
    scope: o.OnlyScope = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=1_000, help="The most cards to go through.")] = 20,
    json: Annotated[bool, o.flag("--json", help="List the cards that are due, and ask nothing.")] = False,
    *,
    store: Store,
) -> None:
    """Go through the memories that are due: confirm each with a grade, correct it or drop it."""
    who = whose(user, space)
    with store.open("read" if json else "write") as memory:
        cards = _due(memory, who, scope, limit) if is_known(memory, who) else []
        if json:
            return terminal.emit([asdict(card) | {"due_at": card.due_at.isoformat()} for card in cards])
        done = 0
        with suppress(typer.Abort):  # what was answered so far is stored already
            for number, card in enumerate(cards, 1):
                # An earlier card of the same record may have had it corrected or dropped.
                if (record := memory.get(card.record_id, **who)) and record.status == "active":
                    terminal.say(f"\n[{number}/{len(cards)}] {card.question}", "bold")
                    terminal.say(_ask(memory, who, card, record))
                    done += 1
    return terminal.say(
        f"\nWent through {done} of {counted(len(cards), 'card')}." if cards else "Nothing is due."
    )


def _due(memory: "Memory", who: Whose, scope: str | None, limit: int) -> list["Card"]:
    if scope is None:
        return memory.due_reviews(**who, limit=limit)
    inside = {record.id for record in memory.records(**who, scope=scope)}
    return [card for card in memory.due_reviews(**who, limit=_ALL_CARDS) if card.record_id in inside][:limit]


def _ask(memory: "Memory", who: Whose, card: "Card", record: Record) -> str:
    """Ask about one card, act on the answer, and return what was done."""
    typer.prompt("Press Enter for the answer", default="", show_default=False, prompt_suffix=" ")
    terminal.say(f"Answer: {card.answer}", "green")
    terminal.say(f"Memory: {record.text}", "dim")
    choice = ""
    while choice not in (*"012345", *"cdsq"):
        choice = typer.prompt("0 (forgot) to 5 (easy), [c]orrect, [d]rop, [s]kip or [q]uit").strip().lower()
    if choice == "q":
        raise typer.Abort
    if choice.isdecimal():
        return f"Next on {memory.review(card.id, int(choice), **who).due_at:%Y-%m-%d}."
    if choice == "c" and (words := typer.prompt("What is true", default="", show_default=False).strip()):
        return f"It is now: {memory.correct(record.id, words, **who).text}"
    if choice == "d":
        render.print_preview(preview := memory.preview_forget(record.id, **who))
        if typer.confirm("Erase this for good?"):
            return f"Erased {counted(memory.forget(record.id, expect=preview.token, **who), 'record')}."
    return "Skipped."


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


def _describe(report: dict[str, Any], age: str) -> str:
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
