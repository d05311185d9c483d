"""Keep standing rules in step with a Markdown file."""

import logging
from dataclasses import replace
from pathlib import Path

from langgraph_souvenir.core.extraction.rule_files import parse_rules, rule_importance
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS
from langgraph_souvenir.core.profile import within_budget
from langgraph_souvenir.core.records import Event, Metadata, Owner, Record, digest, revised
from langgraph_souvenir.core.text.files import read_text
from langgraph_souvenir.core.text.sentences import pieces
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.recall.standing import standing_rules
from langgraph_souvenir.engine.write.curate import note

logger = logging.getLogger("langgraph_souvenir")
_KEY = "rule_file:"
_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # a redactor could take digits for a phone number


def load_rules(
    engine: Engine, path: Path, *, user_id: str | None, space: str | None, scope: str | None
) -> list[Record]:
    """Add the file's new items, end the rules that have left it, and return its rules in force.

    A rule's metadata maps the file to the item that it came from. A correction inherits that entry, and a
    withdrawn rule keeps it, so loading an unchanged item undoes neither. Items are not reconciled: the
    file's author meant them all to hold.
    """
    owner, now = Owner.of(user_id, space), engine.now()
    key = f"{_KEY}{path.name}:{_fingerprint(path.absolute().parent.resolve())}"
    key = engine.redactor.redact(key)
    parsed = parse_rules(engine.redactor.redact(read_text(path)))
    items = {_fingerprint(text): text for rule in parsed for text in pieces(rule, MAX_FACT_CHARACTERS)}
    with engine.repository.read(owner) as stored:
        known = {rule.text for rule in stored.get(stored.ids("rule")).values()}
    vectors = engine.embedder.by_text([text for text in items.values() if text not in known])
    with engine.repository.write(owner) as transaction:
        rules = [rule for rule in transaction.get(transaction.ids("rule")).values() if rule.scope == scope]
        for rule in rules:
            if key in rule.metadata and rule.metadata[key] not in items:
                transaction.update(_unlisted(rule, key, Event(now, "superseded", "user", "it left its file")))
        rules = sorted(
            transaction.get(rule.id for rule in rules).values(), key=lambda r: r.status == "active"
        )
        loaded = {rule.metadata[key]: rule for rule in rules if key in rule.metadata}
        active = {rule.text: rule for rule in rules if rule.status == "active" and not rule.is_expired(now)}
        for item, text in items.items():
            if item in loaded:
                continue
            if same := active.get(text):
                loaded[item] = replace(same, metadata=Metadata({**same.metadata, key: item}))
                transaction.update(loaded[item])
                continue
            rule = replace(
                note(engine, text, user_id=user_id, space=space, scope=scope, kind="procedural"),
                id=transaction.free_id(key, scope, text),
                importance=rule_importance(text),
                position=transaction.last_position + 1,
                metadata=Metadata({key: item}),
                expires_at=None,
            )
            loaded[item] = transaction.add(rule, vectors.get(text))
    in_force = [loaded[item] for item in items if loaded[item].status == "active"]
    shown = {rule.id for rule in within_budget(standing_rules(engine, owner, scope))}
    if past := sum(rule.id not in shown for rule in in_force):
        logger.warning(
            "%d of the %d rules in %s do not fit among those shown in every thread. They are recalled when "
            "relevant; pin any that must always be shown.",
            *(past, len(in_force), path.name),
        )
    return in_force


def _unlisted(rule: Record, key: str, ending: Event) -> Record:
    """Take a rule off a file's list, and end it unless another file or the user's own words have it too."""
    rule = replace(rule, metadata=Metadata({k: value for k, value in rule.metadata.items() if k != key}))
    if rule.status != "active" or rule.sources or any(other.startswith(_KEY) for other in rule.metadata):
        return rule
    return revised(rule, ending, status="superseded", valid_until=ending.at)


def _fingerprint(value: object) -> str:
    return digest(str(value))[:12].translate(_LETTERS)
