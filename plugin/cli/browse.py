"""Commands that read memories."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import render, terminal
from langgraph_souvenir.cli.arguments import Whose, is_known, moment, pairs, record_named, whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.core.limits import MAX_K
from langgraph_souvenir.core.records import Owner, Record, Scalar

if TYPE_CHECKING:
    from langgraph_souvenir.engine.memory import Memory


def recall(
    query: Annotated[list[str], Argument(metavar="QUERY", help="A question or a message.")],
    user: o.User = None,
    space: o.Space = None,
    scope: o.InScope = None,
    conditions: o.Where = None,
    k: Annotated[
        int, Option("-k", "--k", metavar="N", min=1, max=MAX_K, help="The most memories to show.")
    ] = 8,
    explain: Annotated[bool, o.flag("--explain", help="Show the terms of each score.")] = False,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Answer as on a past date.")] = None,
    track: Annotated[bool, o.flag("--track", help="Count this as a use of what is found.")] = False,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Show what a message would recall, best first."""
    from langgraph_souvenir.engine.memory import engine_of

    who, when = whose(user, space), moment(as_of, "--as-of")
    wanted = pairs(conditions, "--where")
    with store.open("write" if track else "read") as memory:
        engine_of(memory).repository.load(Owner.of(**who))  # or a large index would answer only in part
        hits = memory.recall(" ".join(query), **who, k=k, as_of=when, track=track, scope=scope, where=wanted)
        if not hits and is_known(memory, who) and not json:
            terminal.remark("Nothing relevant is remembered." + _hints(memory, who, scope, wanted))
    if json:
        terminal.emit([{**render.as_dict(h.record), "score": h.score, "parts": dict(h.parts)} for h in hits])
    elif hits:
        render.print_hits(hits, explain)


def profile(
    user: Annotated[str, Option("--user", "-u", metavar="USER", help="Whose profile.")],
    scope: o.InScope = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Show what every conversation is told about a user, most important first."""
    who = whose(user, None)
    with store.open("read") as memory:
        found = memory.profile(user_id=user, scope=scope)
        if not found and is_known(memory, who) and not json:
            terminal.remark("The profile is empty. `souvenir pin` puts a memory in it.")
    _print(found, json)


def list_(
    user: o.User = None,
    space: o.Space = None,
    scope: o.OnlyScope = None,
    conditions: o.Where = None,
    kind: Annotated[o.Kind | None, Option(help="Only this kind.")] = None,
    status: Annotated[o.Status, Option(help="Only this status.")] = o.Status.active,
    theme: Annotated[str | None, Option(metavar="THEME", help="Only this theme.")] = None,
    thread: Annotated[str | None, Option(metavar="THREAD", help="Only this thread.")] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the newest so many.")] = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """List memories, oldest first."""
    who = whose(user, space)
    filters: dict[str, Any] = {
        "kind": kind and kind.value,
        "status": None if status == "any" else status.value,
        "scope": scope,
        "where": pairs(conditions, "--where"),
    }
    with store.open("read") as memory:
        found = memory.records(**who, **filters)
        found = [r for r in found if thread in (None, r.thread_id) and (theme is None or theme in r.themes)]
        if not found and is_known(memory, who) and not json:
            terminal.remark("No memory matches." + _hints(memory, who, scope, filters["where"]))
    _print(found[-limit:] if limit else found, json)


def show(
    id: o.Id,
    user: o.User = None,
    space: o.Space = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Show one memory with its evidence, later words, links, history and trace."""
    who = whose(user, space)
    with store.open("read") as memory:
        record = record_named(memory, who, id)
        evidence = [episode for episode in memory.expand(record.id, **who) if episode.id != record.id]
        links = [
            (link, memory.get(link.target, **who)) for link in record.links if link.type != "derived_from"
        ]
        history, later = _history(memory, who, record), _said_later(memory, record)
    if json:
        more = {"evidence": evidence, "later": later, "history": history}
        return terminal.emit(
            render.as_dict(record) | {k: list(map(render.as_dict, v)) for k, v in more.items()}
        )
    terminal.say(record.text, "bold")
    terminal.say()
    terminal.table(["", ""], _details(record))
    sections: dict[str, list[list[object]]] = {
        "Evidence": [render.row_of(episode) for episode in evidence],
        "Said later": [render.row_of(each) for each in later],
        "Links": [[link.type + "?" * link.suggested, *render.row_of(to)] for link, to in links if to],
        "History": [render.row_of(version) for version in history],
        "Trace": [[f"{e.at:%Y-%m-%d %H:%M}", e.action, e.actor, e.reason] for e in record.trace],
    }
    for title, rows in sections.items():
        if rows:
            terminal.say(f"\n{title}", "bold")
            terminal.table([""] * len(rows[0]), rows)
    return None


def users(json: o.Json = False, *, store: Store) -> None:
    """List the users and spaces that have memories."""
    with store.open("read") as memory:
        names = {"users": memory.users(), "spaces": memory.spaces()}
    if json:
        terminal.emit(names)
    elif rows := [(type[:-1], name) for type, listed in names.items() for name in listed]:
        terminal.table(["type", "name"], rows)
    else:
        terminal.remark("This store is empty.")


def stats(
    user: o.User = None,
    space: o.Space = None,
    scope: o.OnlyScope = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Count what a user, a space or the whole store holds."""
    with store.open("read") as memory:
        if user is None and space is None:
            counts = {"users": len(memory.users()), "spaces": len(memory.spaces())}
            report = counts | _counts(memory, everyone(memory), scope) | {"usage": memory.usage()}
        else:
            report = _counts(memory, [who] if is_known(memory, who := whose(user, space)) else [], scope)
    if json:
        return terminal.emit(report)
    rows = [
        (
            name,
            ", ".join(f"{n:,} {key}" for key, n in value.items())
            if isinstance(value, dict)
            else f"{value:,}",
        )
        for name, value in report.items()
        if value != {}
    ]
    return terminal.table(["", ""], rows)


def everyone(memory: "Memory") -> list[Whose]:
    people = [Whose(user_id=name, space=None) for name in memory.users()]
    return people + [Whose(user_id=None, space=name) for name in memory.spaces()]


def _print(records: list[Record], json: bool) -> None:
    if json:
        terminal.emit([render.as_dict(record) for record in records])
    elif records:
        render.print_records(records)


def _hints(memory: "Memory", who: Whose, scope: str | None, where: dict[str, Scalar]) -> str:
    """Explain an empty answer that may come from a missing --scope, or from text given for a number."""
    records, hints = memory.records(**who), ""
    scopes = Counter(record.scope for record in records if record.scope)
    if scopes and scope not in scopes:
        hints += f" --scope can name: {', '.join(name for name, _ in scopes.most_common(10))}."
    for key, value in where.items():
        if isinstance(value, str) and any(not isinstance(r.metadata.get(key, ""), str) for r in records):
            hints += f" For a number or a boolean, write --where {key}:={value}."
    return hints


def _counts(memory: "Memory", owners: list[Whose], scope: str | None) -> dict[str, Any]:
    tallies = {name: Counter[str]() for name in ("kinds", "statuses", "themes", "scopes")}
    totals = dict.fromkeys(("records", "summaries", "pinned", "pending"), 0)
    for record in (record for who in owners for record in memory.records(**who, status=None, scope=scope)):
        for name, counts in zip(totals, (True, record.level > 0, record.pinned, record.pending), strict=True):
            totals[name] += counts
        tallies["kinds"][record.kind] += 1
        tallies["statuses"][record.status] += 1
        tallies["themes"].update(record.themes)
        tallies["scopes"].update(filter(None, [record.scope]))
    most = {"themes": 10}
    return totals | {name: dict(tally.most_common(most.get(name))) for name, tally in tallies.items()}


def _said_later(memory: "Memory", record: Record) -> list[Record]:
    from langgraph_souvenir.engine.memory import engine_of
    from langgraph_souvenir.engine.recall.search import Search, later_words

    engine = engine_of(memory)
    engine.repository.load(record.owner)
    return later_words(engine, [record], Search(scope=record.scope)).get(record.id, [])


def _history(memory: "Memory", who: Whose, record: Record) -> list[Record]:
    """List all versions of a record, oldest first. The list is empty if it has only one."""
    if record.status != "superseded" and not any(link.type == "supersedes" for link in record.links):
        return []  # without reading every record
    records = memory.records(**who, status=None)
    pairs = [{r.id, link.target} for r in records for link in r.links if link.type == "supersedes"]
    ids = {record.id}
    while more := {i for pair in pairs if pair & ids for i in pair} - ids:
        ids |= more
    return [each for each in records if each.id in ids] if len(ids) > 1 else []


def _details(record: Record) -> list[tuple[str, str]]:
    details = {
        "id": record.id,
        "kind": ", ".join(
            filter(None, [record.kind, record.category, f"level {record.level}" * bool(record.level)])
        ),
        "status": record.status + ", pinned" * record.pinned,
        "origin": ", ".join(filter(None, [record.origin, record.speaker])),
        "said": f"{record.said_at:%Y-%m-%d %H:%M}" + f", {record.mentions} times" * (record.mentions > 1),
        "occurred": f"{record.occurred_at:%Y-%m-%d}" * (record.occurred_at != record.said_at),
        "true until": f"{record.valid_until:%Y-%m-%d %H:%M}" if record.valid_until else "",
        "expires": f"{record.expires_at:%Y-%m-%d %H:%M}" if record.expires_at else "",
        "scope": record.scope or "",
        "metadata": ", ".join(f"{key}={value}" for key, value in record.metadata.items()),
        "thread": record.thread_id or "",
        "importance": f"{record.importance:.2f}",
        "recalled": terminal.counted(record.uses, "time"),
        "themes": ", ".join(record.themes),
        "entities": ", ".join(record.entities),
    }
    return [(name, value) for name, value in details.items() if value]
