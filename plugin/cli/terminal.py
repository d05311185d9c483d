"""Print to the terminal. Everything is shown as plain text, with no markup or escape sequence."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import typer

from langgraph_souvenir.files.display import visible

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.text import Text

FAILED, FOUND, BUSY = 1, 3, 4  # exit codes; 2 is that of a wrong command line


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> "Text":
    from rich.text import Text

    return value if isinstance(value, Text) else Text(visible(str(value)), style)


def say(message: object = "", style: str = "") -> None:
    console().print(text(message, style), soft_wrap=True)


def remark(message: str) -> None:
    """Print a note on standard error, so that it stays out of a pipe."""
    console(stderr=True).print(text(message, "yellow"), soft_wrap=True)


def complain(message: str) -> None:
    console(stderr=True).print(text("Error:", "bold red"), text(message), soft_wrap=True)


def answer(as_json: bool, value: Any, sentence: str) -> None:
    return emit(value) if as_json else say(sentence)


def emit(value: Any) -> None:
    """Print JSON, as ASCII so that no terminal takes any of it for a command."""
    print(json.dumps(value, indent=2, default=str).replace("\x7f", "\\u007f"))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. In a terminal its last column wraps; in a pipe each row is one line, for grep."""
    from rich.table import Table

    out = console()
    grid = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headings))
    for number, heading in enumerate(headings, 1):
        grid.add_column(heading, overflow="fold", no_wrap=number < len(headings))
    cells = [[text(" ".join(c.split("\n")) if isinstance(c, str) else c) for c in row] for row in rows]
    if out.is_terminal:
        for row in cells:
            grid.add_row(*row)
        return out.print(grid)
    lines = [list(headings)] * any(headings) + [[cell.plain for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)][:-1]
    for line in lines:
        print("  ".join([*map(str.ljust, line, widths), line[-1]]).rstrip())
    return None


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def confirm(question: str, yes: bool) -> None:
    """Ask a question, and end the command unless the answer is yes."""
    if yes:
        return
    try:
        agreed = typer.confirm(visible(question), err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        remark("Nothing was changed." + ("" if sys.stdin.isatty() else " In a script, pass --yes."))
        raise typer.Exit(FAILED)


def waiting(what: str) -> AbstractContextManager[object]:
    """Show a spinner on standard error, in a terminal only."""
    return console(stderr=True).status(what)


@contextmanager
def progress() -> Iterator["Progress"]:
    """Show progress bars on standard error, in a terminal only."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    out = console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns, TimeRemainingColumn(), console=out, transient=True, disable=not out.is_terminal
    ) as bars:
        yield bars
