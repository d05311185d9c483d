"""The commands, in the order and groups of `--help`."""

from typing import Annotated, Any

from typer import Exit, Option, Typer

from langgraph_souvenir.cli import (
    browse,
    compaction,
    demo,
    edit,
    integrations,
    maintenance,
    privacy,
    transfer,
)
from langgraph_souvenir.cli.store import with_store_options

_GROUPS: dict[str, list[Any]] = {
    "Start": [demo.demo, integrations.new],
    "Look": [
        integrations.ui,
        browse.recall,
        browse.profile,
        browse.list_,
        browse.show,
        browse.users,
        browse.stats,
    ],
    "Change": [
        edit.add,
        edit.edit,
        edit.pin,
        edit.link,
        edit.approve,
        compaction.review,
        privacy.forget,
    ],
    "Move": [transfer.import_, transfer.export],
    "Maintain": [
        compaction.compact,
        privacy.scan,
        maintenance.doctor,
        maintenance.backup,
        maintenance.restore,
        maintenance.reembed,
    ],
    "Share": [maintenance.serve, integrations.mcp, integrations.skill],
}

app = Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group, commands in _GROUPS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=group)(with_store_options(command))

rules = Typer(no_args_is_help=True, help="Import or export standing rules, as in AGENTS.md.")
rules.command("import")(with_store_options(transfer.import_rules))
rules.command("export")(with_store_options(transfer.export_rules))
app.add_typer(rules, name="rules", rich_help_panel="Move")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"souvenir {version('langgraph-souvenir')}")
        raise Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        Option("--version", metavar="", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Long-term memory for LangGraph agents: look into it, put it right, take it with you."""
