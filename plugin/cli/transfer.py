"""Commands that move memories to and from files."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import render, terminal
from langgraph_souvenir.cli.arguments import Whose, is_known, whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.cli.terminal import counted
from langgraph_souvenir.files.display import visible

Target = Annotated[Path, Argument(metavar="FILE", help="Where to write; standard output by default.")]
_STANDARD_OUTPUT = Path("-")


def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="A file, a zip or a folder.")],
    user: o.User = None,
    space: o.Space = None,
    scope: Annotated[
        str | None,
        Option("--scope", metavar="SCOPE", help="For all of it. By default, a transcript's project."),
    ] = None,
    pick: Annotated[
        str | None, Option(metavar="NAME|NUMBER", help="Which history to take, of a file that holds several.")
    ] = None,
    day_first: Annotated[
        bool | None, o.flag("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
    json: o.Json = False,
    model: o.Model = None,
    *,
    store: Store,
) -> None:
    """Import a chat log, agents' transcripts, notes, or a ChatGPT, Claude, mem0 or Souvenir export."""
    from langgraph_souvenir.core.limits import check_scope
    from langgraph_souvenir.core.redaction import Redactor
    from langgraph_souvenir.files import importing, reading

    check_scope(scope)
    contents = reading.read_file(file, Redactor().redact, owner=user or space, pick=pick, day_first=day_first)
    names_its_owner = contents.archive is not None and user is None and space is None
    who = Whose(user_id=None, space=None) if names_its_owner else whose(user, space)
    with store.open("create", model) as memory, terminal.progress() as bars:
        bar = bars.add_task("Importing", total=contents.size)
        done = importing.store(
            memory, contents, **who, scope=scope, advance=lambda count: bars.advance(bar, count)
        )
        if model:
            bars.add_task("Extracting facts with the model", total=None)
            memory.flush()
    as_records = bool(contents.archive or any(fact.note_id is None for fact in contents.facts))
    new = f"{counted(done.episodes, 'new episode')} and {counted(done.facts, 'fact')}"
    if as_records or model:
        new = counted(done.episodes + done.facts, "new record")
    read = counted(done.read, "record" if as_records else "message")
    report = [
        f"Read {read} from {file.name or file}: {new if done.episodes or done.facts else 'nothing new'}."
    ]
    left = {"erased here before": done.erased, "other people's": done.others}
    report += [f"Left out {count:,} that were {why}." for why, count in left.items() if count]
    report += [f"Scopes: {', '.join(done.scopes)}."] if done.scopes else []
    report += [f"Skipped: {reading.describe(done.skipped)}."] if done.skipped else []
    terminal.answer(json, asdict(done), "\n".join([*report, *done.warnings]))


def export(
    file: Target = _STANDARD_OUTPUT,
    user: o.User = None,
    space: o.Space = None,
    scope: o.OnlyScope = None,
    format: Annotated[
        str | None, Option(metavar="json|graphml|markdown", help="By default, as the file's name ends.")
    ] = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Export a user or a space as lossless JSON, GraphML or Markdown."""
    who, piped = whose(user, space), file == _STANDARD_OUTPUT
    from langgraph_souvenir.files import exporting

    format = exporting.format_of(file, format or ("json" if piped else None))
    with store.open("read") as memory:
        if not is_known(memory, who):
            raise typer.Exit(terminal.FAILED)
        lines, count = exporting.exported(memory, **who, format=format, scope=scope)
    if piped:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
        return None
    exporting.write_whole(file, lines)
    return terminal.answer(
        json, {"records": count, "file": file}, f"Wrote {counted(count, 'record')} to {file}."
    )


def import_rules(
    file: Annotated[Path, Argument(metavar="FILE", exists=True, dir_okay=False, help="Such as AGENTS.md.")],
    user: o.User = None,
    space: o.Space = None,
    scope: o.ToScope = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Store the rules of a Markdown file."""
    who = whose(user, space)
    with store.open("create") as memory:
        rules = memory.load_rules(file, **who, scope=scope)
    sentence = f"Read {counted(len(rules), 'rule')} from {file.name}."
    terminal.answer(json, [render.as_dict(rule) for rule in rules], sentence)


def export_rules(
    file: Target = _STANDARD_OUTPUT,
    user: o.User = None,
    space: o.Space = None,
    scope: o.InScope = None,
    *,
    store: Store,
) -> None:
    """Write the rules in force as Markdown."""
    who = whose(user, space)
    with store.open("read") as memory:
        if not is_known(memory, who):
            raise typer.Exit(terminal.FAILED)
        markdown = memory.export_rules(**who, scope=scope)
    if file == _STANDARD_OUTPUT:
        return print(visible(markdown), end="")
    from langgraph_souvenir.files.exporting import write_whole

    write_whole(file, [markdown.rstrip("\n")])
    return terminal.say(f"Wrote the rules to {file}.")
