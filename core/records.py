"""`Record`, its parts, and `Hit`: the immutable data that every layer shares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

Kind = Literal["episodic", "semantic", "procedural"]
Origin = Literal["user", "tool", "agent", "inferred"]
Status = Literal["active", "archived", "superseded", "quarantined"]
LinkType = Literal["related", "supersedes", "derived_from", "contradicts"]

Scalar = str | int | float | bool

FILTER_FIELDS = ("kind", "category", "origin", "speaker", "thread_id")
KEY_LENGTH = 20  # of a digest; the pieces of one message share so much of their ids
_MAX_EVENTS = 12


def digest(*parts: object) -> str:
    """Hash the parts to a stable id, so that doing the same work twice writes the same record."""
    return blake2b(ascii(parts).encode(), digest_size=KEY_LENGTH // 2).hexdigest()


class Metadata(dict[str, Scalar]):
    """A dictionary that cannot be changed, since records are shared between callers."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError("A record's metadata cannot be changed. Copy it with dict(record.metadata).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Metadata, (dict(self),)


@dataclass(frozen=True, slots=True)
class Link:
    """An edge to another record of the same owner."""

    type: LinkType
    target: str
    weight: float = 1.0
    suggested: bool = False
    grown: int = field(default=0, repr=False)  # the period in which compaction last weighed it, if it made it


@dataclass(frozen=True, slots=True)
class Event:
    """One step of a record's trace. It never holds memory text, so erasure need not edit it."""

    at: datetime
    action: str
    actor: str
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Claim:
    """What a fact asserts, in a form that can be compared with another fact."""

    subject: str  # "" for the speaker, else a relative or a thing: "sister", "project atlas"
    attribute: str  # the same in every language: "home", "employer", "likes", "favourite colour"
    value: str  # in the speaker's words: "Lyon", "running"
    single: bool = False  # a new value replaces the old one
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Outdated:
    """A stretch of an episode or summary that stopped being true."""

    start: int
    end: int
    since: datetime


@dataclass(frozen=True, slots=True)
class Schedule:
    """Where a review card stands in SM-2."""

    card: str
    due_at: datetime
    ease: float = 2.5
    interval_days: int = 0
    repetitions: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One memory: an episode, a fact, a summary, a rule or a lesson. Immutable, and made only by Souvenir.

    Attributes:
        id: Names the record among its owner's.
        text: Its words, redacted.
        kind: "episodic" (what was said or done), "semantic" (a fact or a summary) or "procedural" (a rule
            or a lesson).
        origin: Whose words they are: "user", "tool", "agent" or "inferred".
        occurred_at: When the thing happened, or will.
        said_at: When it was first said. A fact is valid from then.
        last_said_at: When it was last said.
        valid_until: When it stopped being true, if it has.
        status: "active", "archived" (by compaction), "superseded" or "quarantined" (awaiting approval).
        category: A finer label, such as "message", "action", "summary", "rule", "lesson" or "health".
        importance: From 0 to 1.
        user_id: The owner. In a space, the user for whom it was written.
        space: The shared space that owns it, if any.
        speaker: The person or agent who said or wrote it, if named.
        thread_id: The thread that it came from.
        message_ids: The messages that it came from. For a fact, those of its evidence.
        themes: The topics that it is about.
        entities: The names in it.
        links: Its links to other records, each with `type`, `target`, `weight` and `suggested`.
        trace: What happened to it: at most 12 events with `at`, `action`, `actor` and `reason`.
        level: 1 for a summary of episodes, 2 for a summary of those, and so on. Otherwise 0.
        pinned: Whether `Memory.pin` keeps it from being archived.
        mentions: How often it was said.
        uses: How often it was recalled.
        last_used_at: When it was last recalled.
        scope: The only scope in which it is recalled. None means everywhere.
        expires_at: From this time on, it is not recalled.
        metadata: The labels that it was stored with, redacted and read-only.

    Example:
        >>> record = memory.remember("I live in Lyon.", user_id="ann", scope="travel")
        >>> record.kind, record.origin, record.status, record.scope
        ('semantic', 'user', 'active', 'travel')
    """

    id: str
    text: str
    kind: Kind
    origin: Origin
    occurred_at: datetime
    said_at: datetime
    last_said_at: datetime
    valid_until: datetime | None = None
    status: Status = "active"
    category: str = ""
    importance: float = 0.5
    user_id: str | None = None
    space: str | None = None
    speaker: str | None = None
    thread_id: str | None = None
    message_ids: tuple[str, ...] = ()
    themes: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    trace: tuple[Event, ...] = ()
    level: int = 0
    pinned: bool = False
    mentions: int = 1
    uses: int = 0
    last_used_at: datetime | None = None
    scope: str | None = None
    expires_at: datetime | None = None
    metadata: Mapping[str, Scalar] = field(default_factory=Metadata, hash=False)

    # The rest is bookkeeping, outside the public API.
    position: int = field(default=0, repr=False)  # orders records that were said at one instant
    parent: str | None = field(default=None, repr=False)  # the summary that stands for an archived record
    pending: bool = field(default=False, repr=False)  # waits in the outbox for the extractor
    vital: bool = field(default=False, repr=False)  # never fades: an allergy, a name
    claim: Claim | None = field(default=None, repr=False)
    outdated: tuple[Outdated, ...] = field(default=(), repr=False)
    key_terms: tuple[str, ...] = field(default=(), repr=False)  # how a summary's sources are found
    used_with: tuple[str, ...] = field(default=(), repr=False)  # recalled together since the last compaction
    schedules: tuple[Schedule, ...] = field(default=(), repr=False)

    @property
    def owner(self) -> "Owner":
        """The space that owns it, or else the user."""
        return Owner.of(self.user_id, self.space)

    @property
    def is_fact(self) -> bool:
        """Whether this is a fact, a rule or a lesson, and neither an episode nor a summary."""
        return self.kind != "episodic" and not self.level

    def is_visible_in(self, scope: str | None) -> bool:
        """Tell whether a run in this scope may see the record. None is a run without a scope."""
        return self.scope in (None, scope)

    def matches(self, where: Mapping[str, Scalar]) -> bool:
        """Tell whether each of these fields, or else keys of the metadata, has the value given."""
        return all(
            (getattr(self, key) if key in FILTER_FIELDS else self.metadata.get(key)) == value
            for key, value in where.items()
        )

    def is_expired(self, now: datetime) -> bool:
        """Tell whether its `expires_at` has come."""
        return self.expires_at is not None and self.expires_at <= now

    @property
    def sources(self) -> tuple[str, ...]:
        """The ids of the records that this one was made from."""
        return tuple(link.target for link in self.links if link.type == "derived_from")


def in_order(records: Iterable[Record]) -> list[Record]:
    """Sort records as they were said, oldest first."""
    return sorted(records, key=lambda record: (record.said_at, record.position, record.id))


def citing(sources: Iterable[str]) -> tuple[Link, ...]:
    """Build the links from a record to those that it was made from."""
    return tuple(Link("derived_from", source) for source in sources)


def revised(record: Record, event: Event, **changes: Any) -> Record:
    """Return a changed copy, with the event in its trace. A long trace keeps its start and a correction."""
    trace = (*record.trace, event)
    if len(trace) > _MAX_EVENTS:
        corrected = [each for each in trace[1 : 2 - _MAX_EVENTS] if each.action == "corrected"][:1]
        trace = (trace[0], *corrected, *trace[1 - _MAX_EVENTS + len(corrected) :])
    return replace(record, trace=trace, **changes)


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled record with its score. Immutable.

    Attributes:
        record: The record. Its text may be shorter than the stored one: outdated sentences are left out,
            and a long text is cut to the budget.
        score: What the hits are ordered by. It compares only hits of one recall.
        parts: The terms that add up to `score`: "relevance", "recency", "frequency" and "importance".
            There may also be "later" (it follows up another hit), "repetition" (it repeats a better hit)
            and "affect".

    Example:
        >>> fact = memory.remember("I live in Lyon.", user_id="ann")
        >>> [hit] = memory.recall("Where do I live?", user_id="ann")
        >>> list(hit.parts)
        ['relevance', 'recency', 'frequency', 'importance']
    """

    record: Record
    score: float
    parts: Mapping[str, float]

    def explain(self) -> str:
        """Return the score as a sum, for people to read.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann", importance=0.5)
            >>> memory.recall("Where do I live?", user_id="ann")[0].explain()
            '0.70 = relevance 0.40 + recency 0.20 + frequency 0.00 + importance 0.10'
        """
        terms = " + ".join(f"{name} {value:.2f}" for name, value in self.parts.items())
        return f"{self.score:.2f} = {terms}"


class Owner(NamedTuple):
    """Whose records are meant: a user's or a space's. The two never share a name space."""

    type: Literal["user", "space"]
    name: str

    @classmethod
    def of(cls, user_id: str | None = None, space: str | None = None) -> "Owner":
        """Return the space if one is named, else the user. Raise ValueError for a bad name, or for none."""
        for argument, name in (("user_id", user_id), ("space", space)):
            if name is not None and not (isinstance(name, str) and name.strip()):
                raise ValueError(f"{argument} must be a string that is not blank, not {name!r}.")
            if name is not None and len(name) > 512:
                raise ValueError(f"{argument} has {len(name):,} characters; the limit is 512.")
        if space is not None:
            return cls("space", space)
        if user_id is None:
            raise ValueError('Say whose memory this is: pass user_id="ann@example.org", or space="atlas".')
        return cls("user", user_id)

    @property
    def key(self) -> str:
        """A digest that stands for the owner wherever the name itself must not be kept."""
        return digest(self.type, self.name)
