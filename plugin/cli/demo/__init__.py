"""`souvenir demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from langgraph_souvenir.cli import terminal


def demo(
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="A chat model to answer the questions.")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Leave the store in this new folder, to look into.")
    ] = None,
) -> None:
    """Watch an agent remember, in a temporary folder. Needs no API key."""
    if keep and keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        raise typer.BadParameter("name a new or empty folder.", param_hint="--keep")
    with terminal.waiting("Loading LangGraph and Chroma"):
        from langgraph_souvenir.cli.demo.story import tell
    with TemporaryDirectory(prefix="souvenir-demo-", ignore_cleanup_errors=True) as scratch:
        if not tell(keep or Path(scratch), model, kept=keep is not None):
            raise typer.Exit(terminal.FAILED)
