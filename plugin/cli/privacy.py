"""The commands that erase: `forget` and `scan`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import render, terminal
from langgraph_souvenir.cli.arguments import is_known, record_named, short_id, whose
from langgraph_souvenir.cli.browse import everyone
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.core.records import Owner

if TYPE_CHECKING:
    from langgraph_souvenir.engine.erasure.preview import ErasurePreview


def forget(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="The memories to erase.")] = None,
    user: o.User = None,
    space: o.Space = None,
    thread: Annotated[
        str | None, Option(metavar="THREAD", help="Erase what was learnt in this thread.")
    ] = None,
    everything: Annotated[bool, o.flag("--all", help="Erase the whole user or space.")] = False,
    scope: Annotated[str | None, Option(metavar="SCOPE", help="With --all, erase only this scope.")] = None,
    dry_run: Annotated[bool, o.flag("--dry-run", help="List what would go, and erase nothing.")] = False,
    expect: Annotated[
        str | None, Option(metavar="TOKEN", help="Erase only if that is still what --dry-run listed.")
    ] = None,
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
    if scope is not None and not everything:
        raise typer.BadParameter("it goes with --all.", param_hint="--scope")
    owner = Owner.of(**who)
    with store.open("read" if dry_run else "write") as memory:
        named = [record_named(memory, who, name).id for name in ids] if ids else None
        if everything:
            is_known(memory, who)  # even an unknown user may have words in a space
        if dry_run:
            return _show(memory.preview_forget(named, thread_id=thread, scope=scope, **who), json)
        if named:
            erased = memory.forget(named, expect=expect, **who)
        elif thread is not None:
            erased = memory.forget_thread(thread, expect=expect, **who)
        else:
            what = "all memory" if scope is None else f"the scope {scope!r}"
            terminal.confirm(f"Erase {what} of the {owner.type} {owner.name!r}? It cannot be undone.", yes)
            erased = memory.forget_all(scope=scope, expect=expect, **who)
    terminal.answer(json, {"erased": erased}, f"Erased {terminal.counted(erased, 'record')}.")
    if erased and not ids and not json:
        terminal.remark("Threads in a checkpointer, backups and exports are not touched.")
    return None


def _show(preview: "ErasurePreview", as_json: bool) -> None:
    if as_json:
        erased = [render.as_dict(record) for record in preview.erased]
        edited = [
            {"before": render.as_dict(old), "after": render.as_dict(new)} for old, new in preview.edited
        ]
        terminal.emit({"erased": erased, "edited": edited, "token": preview.token})
        return
    if preview.erased or preview.edited:
        render.print_preview(preview)
        terminal.say(
            f"\nNothing was erased. To erase exactly this, replace --dry-run with --expect {preview.token}"
        )
    else:
        terminal.say("Nothing would be erased.")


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
