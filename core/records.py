"""What a memory is made of."""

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
    """A stable id, so that doing the same work twice writes the same record."""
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
    """One memory: an episode, a fact, a summary, a rule or a lesson."""

    id: str
    text: str
    kind: Kind
    origin: Origin
    occurred_at: datetime  # when the thing happened, or will
    said_at: datetime  # when it was first said; a fact is valid from then
    last_said_at: datetime
    valid_until: datetime | None = None
    status: Status = "active"
    category: str = ""  # "message", "action", "summary", "rule", "lesson", "plan", "health", ...
    importance: float = 0.5
    user_id: str | None = None  # the owner; in a space, the user for whom it was written
    space: str | None = None
    speaker: str | None = None  # the person or agent who said or wrote it
    thread_id: str | None = None
    message_ids: tuple[str, ...] = ()
    themes: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    trace: tuple[Event, ...] = ()
    level: int = 0  # 1 for a summary of episodes, 2 for a summary of those, and so on
    pinned: bool = False
    mentions: int = 1
    uses: int = 0
    last_used_at: datetime | None = None
    scope: str | None = None  # None: recalled in every scope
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
        return Owner.of(self.user_id, self.space)

    @property
    def is_fact(self) -> bool:
        """Whether this is a fact, a rule or a lesson, and neither an episode nor a summary."""
        return self.kind != "episodic" and not self.level

    def is_visible_in(self, scope: str | None) -> bool:
        return self.scope in (None, scope)

    def matches(self, where: Mapping[str, Scalar]) -> bool:
        """Whether each of these fields, or else keys of the metadata, has the value given."""
        return all(
            (getattr(self, key) if key in FILTER_FIELDS else self.metadata.get(key)) == value
            for key, value in where.items()
        )

    def is_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    @property
    def sources(self) -> tuple[str, ...]:
        """The ids of the records that this one was made from."""
        return tuple(link.target for link in self.links if link.type == "derived_from")


def in_order(records: Iterable[Record]) -> list[Record]:
    """Oldest first, as they were said."""
    return sorted(records, key=lambda record: (record.said_at, record.position, record.id))


def citing(sources: Iterable[str]) -> tuple[Link, ...]:
    return tuple(Link("derived_from", source) for source in sources)


def revised(record: Record, event: Event, **changes: Any) -> Record:
    """A changed copy that says why. The trace keeps its first event, a correction, and the latest ones."""
    trace = (*record.trace, event)
    if len(trace) > _MAX_EVENTS:
        corrected = [each for each in trace[1 : 2 - _MAX_EVENTS] if each.action == "corrected"][:1]
        trace = (trace[0], *corrected, *trace[1 - _MAX_EVENTS + len(corrected) :])
    return replace(record, trace=trace, **changes)


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled record. `parts` are the weighted terms of `score`, and add up to it."""

    record: Record
    score: float
    parts: Mapping[str, float]

    def explain(self) -> str:
        """The score as a sum, for people to read."""
        terms = " + ".join(f"{name} {value:.2f}" for name, value in self.parts.items())
        return f"{self.score:.2f} = {terms}"


class Owner(NamedTuple):
    """Whose records are meant: a user's or a space's. The two never share a name space."""

    type: Literal["user", "space"]
    name: str

    @classmethod
    def of(cls, user_id: str | None = None, space: str | None = None) -> "Owner":
        """The space if one is named, else the user."""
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
        """Stands for the owner wherever the name itself must not be kept."""
        return digest(self.type, self.name)
