"""Commands that look after a whole store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.store import DEFAULT, Folder, Location, Store
from langgraph_souvenir.cli.terminal import counted


def serve(port: o.Port = 0, store: Folder = DEFAULT) -> None:
    """Share a folder between processes, until Ctrl-C. Those that name the folder use this server."""
    from langgraph_souvenir.stores import maintenance

    maintenance.serve(store, port=port, on_ready=lambda url: terminal.say(f"Serving {store} at {url}"))


def doctor(
    repair: Annotated[bool, o.flag("--repair", help="Repair what can be, without losing anything.")] = False,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Check the store's health."""
    store.check_exists()
    from langgraph_souvenir.stores import maintenance

    findings = maintenance.doctor(
        store.where, embeddings=store.embeddings, repair=repair, access=store.access
    )
    told = [f"Repaired: {f.problem}" if f.repaired else f"Problem: {f.problem} {f.remedy}" for f in findings]
    terminal.answer(
        json, [asdict(finding) for finding in findings], "\n".join(told) or "The store is healthy."
    )
    if not all(finding.repaired for finding in findings):
        raise typer.Exit(terminal.FOUND)


def backup(
    file: Annotated[Path, Argument(metavar="FILE", help="A new file, such as memory.jsonl.gz.")],
    json: o.Json = False,
    *,
    store: Location,
) -> None:
    """Write the whole store to one file, even while it is in use."""
    store.check_exists()
    from langgraph_souvenir.stores import maintenance

    with terminal.waiting("Backing up"):
        rows = maintenance.backup(store.where, file, access=store.access)
    terminal.answer(json, {"rows": rows, "file": file}, f"Wrote {counted(rows, 'row')} to {file}.")


def restore(
    file: Annotated[Path, Argument(metavar="FILE", help="What `souvenir backup` wrote.")],
    json: o.Json = False,
    *,
    store: Location,
) -> None:
    """Fill a new store from a backup."""
    from langgraph_souvenir.stores import maintenance

    with terminal.waiting("Restoring"):
        rows = maintenance.restore(file, store.where, access=store.access)
    terminal.answer(json, {"rows": rows}, f"Restored {counted(rows, 'row')}.")


def reembed(
    embeddings: Annotated[
        str, Option(metavar="NAME", help="The new embedder: local, multilingual or provider:name.")
    ],
    json: o.Json = False,
    *,
    store: Location,
) -> None:
    """Convert the store to another embedder. If it is interrupted, run it again."""
    store.check_exists()
    from langgraph_souvenir.stores import maintenance

    with terminal.progress() as bars:
        bar = bars.add_task("Embedding", total=None)
        rows = maintenance.reembed(
            store.where,
            embeddings,
            access=store.access,
            progress=lambda done, total: bars.update(bar, completed=done, total=total),
        )
    sentence = f"Wrote {counted(rows, 'row')}. The store now uses the embedder {embeddings}."
    terminal.answer(json, {"rows": rows}, sentence if rows else "The store uses this embedder already.")
