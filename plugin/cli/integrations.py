"""Commands that start an agent, a page or a server on top of a memory."""

import shlex
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.arguments import whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.core.errors import StoreLockedError


def new(
    template: Annotated[str | None, Argument(metavar="TEMPLATE", help="Leave it out to list them.")] = None,
    folder: Annotated[Path | None, Argument(metavar="DIR", help="By default, the template's name.")] = None,
) -> None:
    """Start a project from a template of an agent."""
    from langgraph_souvenir.templates import copy_template, template_names

    if template is None:
        return terminal.say(f"Templates: {', '.join(template_names())}. Start one: souvenir new TEMPLATE DIR")
    target = folder or Path(template)
    files = copy_template(template, target)
    terminal.say(f"Wrote {', '.join(file.name for file in files)} to {target}. Next:")
    return terminal.say(f"  cd {shlex.quote(str(target))} && python agent.py")


def ui(
    port: o.Port = 0,
    read_only: Annotated[bool, o.flag("--read-only", help="Allow no change.")] = False,
    browser: Annotated[bool, o.flag("--browser/--no-browser", help="Open the page in a browser.")] = True,
    *,
    store: Store,
) -> None:
    """Browse, explain and correct memories in a local web page, until Ctrl-C."""
    store.check_exists()
    from langgraph_souvenir.inspector import serve_inspector
    from langgraph_souvenir.stores.maintenance import ensure_served

    if not store.is_url:
        ensure_served(store.where)  # or the page would lock the agent out of its folder
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a snapshot is always removed
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            memory = stack.enter_context(store.open("write"))
        except StoreLockedError:
            memory, read_only = stack.enter_context(store.open("read")), True
        page = stack.enter_context(serve_inspector(memory, port=port, read_only=read_only))
        terminal.say(f"The inspector is at {page.url}{' (read-only)' * read_only}")
        if browser and terminal.console().is_terminal:
            typer.launch(page.url)
        page.wait()


def mcp(
    user: Annotated[str, Option("--user", "-u", metavar="USER", help="The one user whom it serves.")],
    scope: Annotated[
        str | None, Option("--scope", metavar="SCOPE", help="The project in which it reads and writes.")
    ] = None,
    model: o.Model = None,
    *,
    store: Store,
) -> None:
    """Serve one user's memory to desktop and coding assistants, over MCP."""
    whose(user, None)
    from langgraph_souvenir.mcp_server import run_mcp

    run_mcp(
        store.where,
        user_id=user,
        scope=scope,
        model=model,
        embeddings=store.embeddings,
        **store.server_options,
    )


def skill(
    folder: Annotated[Path | None, Argument(metavar="DIR", help="By default, ~/.claude/skills.")] = None,
) -> None:
    """Install the skill that teaches a coding agent to use this command."""
    from langgraph_souvenir.skill import install_skill

    terminal.say(f"Installed {install_skill(folder)}")
