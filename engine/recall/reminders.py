"""What a turn is told: rules, the profile and hits, each with what has been said about it since."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.profile import profile_of, within_budget
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.section import Item
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.recall.options import Search
from langgraph_souvenir.engine.recall.search import later_words, recall
from langgraph_souvenir.engine.recall.standing import standing_records

_SUCCESSOR = re.compile(r"by (\w+)")
_MAY_UPDATE_BELOW = "said later, may update a line below"
_MAY_UPDATE_SHOWN = "said later, may update what was recalled above"
_LATEST_SHOWN = 40


def for_turn(
    engine: Engine, query: str, owners: Sequence[Owner], search: Search, shown: Mapping[str, int]
) -> list[Item]:
    """List what to show, in order, leaving out what the thread has been `shown` and still holds."""
    hits = recall(engine, query, owners, search)
    recalled = [Item(hit.record) for hit in hits]
    standing = [item for item in _standing(engine, owners, search) if item.record.id not in shown]
    items = [
        *_with_later_words(engine, standing, search),
        *_changes(engine, owners, search, shown),
        *_with_earlier_values(engine, recalled, search),
    ]
    hit_ids = {hit.record.id for hit in hits}
    first: dict[object, Item] = {}
    for item in items:  # a fact and the message that it is the whole of take one line
        record = item.record
        key = (
            record.id
            if record.valid_until
            else (record.owner, record.speaker, record.text.casefold().rstrip(".!"))
        )
        first.setdefault(key, item._replace(is_hit=record.id in hit_ids))
    return [item for item in first.values() if shown.get(item.record.id, 0) < _times_to_show(item.record)]


def _times_to_show(record: Record) -> int:
    """Return 2 for a record that has ended, which a thread that saw it hold is told once more."""
    return 2 if record.valid_until else 1


def _standing(engine: Engine, owners: Sequence[Owner], search: Search) -> list[Item]:
    found = [record for owner in owners for record in standing_records(engine, owner, search.scope)]
    rules = within_budget(record for record in found if record.category == "rule")
    profile = profile_of((record for record in found if record.space is None), engine.profile_tokens)
    return [*(Item(rule, "rules") for rule in rules), *(Item(_current(each), "profile") for each in profile)]


def _with_later_words(engine: Engine, items: Sequence[Item], search: Search) -> Iterator[Item]:
    found = later_words(engine, [item.record for item in items], search)
    ids = {item.record.id for item in items}
    cited = {source for item in items for source in item.record.sources}
    for item in items:
        if item.group == "rules" and engine.approve_rules:  # later words would be a rule that nobody approved
            yield item
            continue
        doubts = [link.target for link in item.record.links if link.type == "contradicts"]
        linked = (each for each in _stored(engine, item.record.owner, doubts, search) if not each.valid_until)
        for new in [
            *(each for each in linked if each.said_at >= item.record.last_said_at),
            *found.get(item.record.id, ()),
        ]:
            if new.id not in ids and new.id not in cited:  # those have a line of their own
                yield Item(_current(new), item.group, _MAY_UPDATE_BELOW)
        yield item


def _with_earlier_values(engine: Engine, items: Sequence[Item], search: Search) -> Iterator[Item]:
    """Follow each fact with the one that it retired, in case that was a wrong guess."""
    for item in items:
        yield item
        retired = [link.target for link in item.record.links if link.type == "supersedes"]
        for old in _stored(engine, item.record.owner, retired[-1:], search):
            was_guessed = any(event.action == "superseded" for event in old.trace)
            if was_guessed and old.valid_until and old.kind == "semantic" and old.is_fact:
                yield Item(old)


def _changes(
    engine: Engine, owners: Sequence[Owner], search: Search, shown: Mapping[str, int]
) -> Iterator[Item]:
    """Yield what has changed, in other threads, about the records that this one has been shown."""
    for owner in owners if shown else ():
        if engine.repository.is_warming(owner):
            continue
        with engine.repository.read(owner) as stored:
            seen = list(stored.get(filter(stored.is_hot, shown)).values())
            has_news = stored.has_spoken_elsewhere(search.thread_id, search.scope)
        for old in seen:
            if (old.valid_until or old.outdated) and shown[old.id] == 1:
                reasons = (_SUCCESSOR.fullmatch(event.reason) for event in old.trace)
                successors = _stored(engine, owner, [found[1] for found in reasons if found][-1:], search)
                yield from (
                    Item(_current(new), remark=_MAY_UPDATE_SHOWN) for new in successors if not new.valid_until
                )
                yield from [Item(old)] if old.valid_until else []
        if has_news:
            current = [record for record in seen if not record.valid_until][-_LATEST_SHOWN:]
            for found in later_words(engine, current, search).values():
                yield from (Item(_current(new), remark=_MAY_UPDATE_SHOWN) for new in found)


def _stored(engine: Engine, owner: Owner, ids: Sequence[str], search: Search) -> Iterable[Record]:
    if not ids:
        return []
    found = (record for record in _fetched(engine, owner, ids) if record.status != "quarantined")
    return [
        record
        for record in found
        if record.is_visible_in(search.scope) and not record.is_expired(engine.now())
    ]


def _fetched(engine: Engine, owner: Owner, ids: Sequence[str]) -> Iterable[Record]:
    if engine.repository.is_warming(owner):
        return (record for record in engine.repository.fetch(ids) if record.owner == owner)
    with engine.repository.read(owner) as stored:
        return stored.get(ids).values()


def _current(record: Record) -> Record:
    """Return the record without its outdated sentences."""
    return replace(record, text=text_at(record)) if record.outdated else record
