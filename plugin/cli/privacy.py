"""Commands that erase."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.browsing import everyone
from langgraph_souvenir.cli.naming import is_known, record_named, short_id, whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.core.records import Owner


def forget(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="The memories to erase.")] = None,
    user: o.User = None,
    space: o.Space = None,
    thread: Annotated[
        str | None, Option(metavar="THREAD", help="Erase what was learnt in this thread.")
    ] = None,
    everything: Annotated[bool, o.flag("--all", help="Erase the whole user or space.")] = False,
    yes: o.Yes = False,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Erase memories for good, with their evidence and all that came from them."""
    who = whose(user, space)
    if [bool(ids), thread is not None, everything].count(True) != 1:
        raise typer.BadParameter("say what to erase, in one way: ids, --thread THREAD or --all.")
    if everything and user is not None and space is not None:
        raise typer.BadParameter("it erases one user or one space, so name only one.", param_hint="--all")
    owner = Owner.of(**who)
    with store.open("write") as memory:
        if ids:
            erased = memory.forget([record_named(memory, who, name).id for name in ids], **who)
        elif thread is not None:
            erased = memory.forget_thread(thread, **who)
        else:
            is_known(memory, who)  # even an unknown user may have words in a space
            terminal.confirm(
                f"Erase all memory of the {owner.type} {owner.name!r}? It cannot be undone.", yes
            )
            erased = memory.forget_all(**who)
    terminal.answer(json, {"erased": erased}, f"Erased {terminal.counted(erased, 'record')}.")
    if erased and not ids and not json:
        terminal.remark("Threads in a checkpointer, backups and exports are not touched.")


def scan(
    user: o.User = None,
    space: o.Space = None,
    fix: Annotated[bool, o.flag("--fix", help="Take the secrets out.")] = False,
    pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="Also look for this. May be repeated.")
    ] = None,
    entity: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also look for this Presidio entity. May be repeated.")
    ] = None,
    allow: Annotated[list[str] | None, Option(metavar="TEXT", help="Leave this. May be repeated.")] = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Check the store for secrets with today's detectors. It never prints one."""
    from dataclasses import replace

    from langgraph_souvenir.core.redaction import DEFAULT_ENTITIES, Redactor

    redactor = Redactor(
        entities=[*DEFAULT_ENTITIES, *(entity or ())], patterns=pattern or (), allow=allow or ()
    )
    whole = user is None and space is None
    found: list[dict[str, Any]] = []
    with store.open("write" if fix else "read") as memory, terminal.progress() as bars:
        from langgraph_souvenir.engine.erasure import scan
        from langgraph_souvenir.engine.memory import engine_of

        engine = replace(engine_of(memory), redactor=redactor)
        if not whole and not is_known(memory, whose(user, space)):
            raise typer.Exit(terminal.FAILED)
        for who in bars.track(everyone(memory) if whole else [whose(user, space)], description="Scanning"):
            owner = Owner.of(**who)
            place = {"in": owner.type, "name": Redactor().redact(owner.name)}
            found += [place | {"id": f.where, "types": f.types} for f in scan.scan(engine, owner, fix=fix)]
        for leak in scan.scan_items(engine, fix=fix) if whole else ():
            found.append({"in": "item", "name": leak.where, "id": "", "types": leak.types})
    if json:
        terminal.emit({"found": found, "fixed": fix})
    elif found:
        rows = [(f["in"], f["name"], short_id(f["id"]), ", ".join(f["types"])) for f in found]
        terminal.table(["in", "name", "id", "found"], rows)
        records = terminal.counted(len(found), "record")
        advice = "Replace those secrets: backups, exports and checkpoints may still hold them."
        terminal.say(f"\nCleaned {records}. {advice}" if fix else f"\nFound in {records}. Clean with --fix.")
    else:
        terminal.say("No secret was found.")
    if found and not fix:
        raise typer.Exit(terminal.FOUND)
