"""`Memory`, the public front. Each method checks its arguments and calls the module that does the work."""

import ssl
from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, get_args

from langchain_core.embeddings import Embeddings

from langgraph_souvenir.core import limits
from langgraph_souvenir.core.compaction.cards import Card
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.extraction.episodes import Setting
from langgraph_souvenir.core.extraction.model import ModelExtractor
from langgraph_souvenir.core.extraction.rule_files import format_rules
from langgraph_souvenir.core.llm import Model
from langgraph_souvenir.core.messages import as_messages
from langgraph_souvenir.core.profile import PROFILE_TOKENS
from langgraph_souvenir.core.records import Hit, Kind, LinkType, Owner, Record, Scalar, Status
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.scoring import Weights
from langgraph_souvenir.engine import privacy, review
from langgraph_souvenir.engine.background import Background
from langgraph_souvenir.engine.backlog import Backlog, erasing_turns, store_turn
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.offload import offload
from langgraph_souvenir.engine.common.tracing import traced
from langgraph_souvenir.engine.erasure import erase
from langgraph_souvenir.engine.erasure.preview import ErasurePreview
from langgraph_souvenir.engine.lifecycle import Lifecycle
from langgraph_souvenir.engine.recall import search, standing
from langgraph_souvenir.engine.recall.options import token_budget
from langgraph_souvenir.engine.write import curate, extraction_batch, observe, rule_files
from langgraph_souvenir.stores.deferred_vectors import DeferredVectors
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.repository import Access, Location, Repository
from langgraph_souvenir.stores.usage import UsageCounter

P = ParamSpec("P")
T = TypeVar("T")


def _async_form(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Return the async form of a method. Chroma and the embedder block, so it runs in a thread."""

    @wraps(method)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (method, id(args[0]), str(kwargs.get("space") or kwargs.get("user_id")))
        return await offload(key, method, *args, **kwargs)

    return run


class Memory:
    """Long-term memory for many users, in Chroma. Thread-safe, and a context manager, sync or async.

    Each record has one owner: a user (`user_id`) or a shared space (`space`). A write with both goes to the
    space, on behalf of that user. A datetime without a zone is taken as UTC. Most methods have an async form
    whose name starts with "a", such as `arecall`.

    Besides the errors that it lists, any method raises ValueError or TypeError for a bad argument, and
    StoreError if the store fails. One that takes text raises RedactionError if the text cannot be scanned.

    Args:
        location: A folder, the URL of a Chroma server, or a Chroma client.
        model: A LangChain chat model or its "provider:name". It writes summaries, and extracts more facts
            in the background. The built-in rules for English and French run with or without it.
        embeddings: "local" (English), "multilingual", or a LangChain `Embeddings` or its "provider:name".
            By default, the built-in embedder that made the store, or "local" for a new store.
        redactor: What removes secrets before anything is embedded, sent or stored.
        weights: New values for any of the weights "relevance", "recency", "frequency" and "importance".
        clock: A function that returns the present time.
        instructions: Added to the model's instructions for extraction.
        extractor: Your own extraction, in place of the model's: it takes episodes and returns facts.
        affect: Let successes, failures, praise and frustration set a mode that shifts recall.
        profile_tokens: The budget of the profile. Facts on health may exceed it. 0 turns the profile off.
        private_tools: Names of tools whose calls and results are never stored.
        approve_rules: Make the rules that users state in conversation wait for `approve`.
        backlog: A folder for the turns that wait while the store is down, so that they outlive the process.
        cache_mb: The most that the search indexes of a store may take in this process. The default is 256.
        headers: Sent with each request to a URL, such as `{"Authorization": ...}`.
        tenant: The tenant on that server.
        database: The database on that server, which must exist.
        verify: Which certificates to trust: a file of them, an `ssl.SSLContext`, or `False` for any.
        timeout: The seconds to wait for a server, when connecting and for each answer.

    Raises:
        ValueError: An option has a bad value.
        TypeError: An option has the wrong type.
        StoreError: The store cannot be opened, or was made with another embedder.
        SouvenirError: The embedder cannot be downloaded or used.

    Example:
        >>> with Memory("./memory") as memory:
        ...     stored = memory.observe("I live in Lyon.", user_id="ann")
        ...     hits = memory.recall("Where do I live?", user_id="ann")
        >>> hits[0].record.text
        'I live in Lyon.'
    """

    def __init__(
        self,
        location: Location,
        *,
        model: Any = None,
        embeddings: Embeddings | str | None = None,
        redactor: Redactor | None = None,
        weights: Mapping[str, float] | None = None,
        clock: Callable[[], datetime] | None = None,
        instructions: str = "",
        extractor: extraction_batch.OwnExtractor | None = None,
        affect: bool = False,
        profile_tokens: int = PROFILE_TOKENS,
        private_tools: Iterable[str] = (),
        approve_rules: bool = False,
        backlog: str | Path | None = None,
        cache_mb: int | None = None,
        headers: Mapping[str, str] | None = None,
        tenant: str | None = None,
        database: str | None = None,
        verify: bool | str | Path | ssl.SSLContext = True,
        timeout: float = 5.0,
    ) -> None:
        if profile_tokens != 0:
            limits.check_count("profile_tokens", profile_tokens, 1_000_000)
        if cache_mb is not None:
            limits.check_count("cache_mb", cache_mb, 10_000_000)
        access = Access(headers=headers, tenant=tenant, database=database, verify=verify, timeout=timeout)
        chat = None if model is None else Model(model)
        embedder, scoring = Embedder(embeddings), Weights.of(weights)
        redactor = redactor or Redactor()
        by_model = ModelExtractor(chat, instructions) if chat else None
        extract = extraction_batch.adapted(extractor) if extractor else by_model
        private = frozenset(limits.check_names("private_tools", private_tools))
        folder = None if backlog is None else Path(backlog).expanduser()
        self._backlog = Backlog(lambda turn: store_turn(self._engine, self.observe, turn), folder)
        # Nothing may raise once the store is open: a store that is never closed is never scrubbed.
        repository = Repository(location, access, redactor, embedder, cache_mb)
        self._engine = Engine(
            repository=repository,
            embedder=embedder,
            redactor=redactor,
            weights=scoring,
            model=chat,
            clock=clock or (lambda: datetime.now(UTC)),
            usage=UsageCounter(repository.database),
            vectors=DeferredVectors(repository, embedder),
            affect=affect,
            profile_tokens=profile_tokens,
            private_tools=private,
            approve_rules=bool(approve_rules),
        )
        self._background = Background(self._engine, extract)
        self._deferral: observe.Deferral = "facts" if extractor else "more facts" if chat else "nothing"
        self._lifecycle = Lifecycle(self._engine, self._backlog, self._background, timeout)

    @traced("observe")
    def observe(
        self,
        messages: Any,
        *,
        user_id: str | None = None,
        space: str | None = None,
        thread_id: str | None = None,
        at: datetime | None = None,
        scope: str | None = None,
    ) -> list[Record]:
        """Store what is new in a conversation: its messages as episodes, and the facts and rules in them.

        The text is redacted first, and is in the store when the call returns. Messages that are already
        stored are skipped, so you can pass the whole thread each time. System prompts and what the user
        asked to keep private are left out. A `model` or an `extractor` adds its facts later: see `flush`.

        Args:
            messages: One message or a list: LangChain messages, dicts, (role, text) pairs or strings. A
                string is the user's. A message's `name` is its speaker, and a datetime in its
                `additional_kwargs["at"]` dates it.
            user_id: The user whose conversation it is.
            space: A shared space to store it in.
            thread_id: The conversation's id.
            at: When it was said. The default is now. Its time zone decides which day "tomorrow" means.
            scope: A project or agent within the owner's memory. The records are recalled only there.

        Returns:
            The records that it wrote.

        Raises:
            ValueError: A message cannot be read, or is past a limit.

        Example:
            >>> chat = [("user", "I live in Lyon."), ("assistant", "Lyon is a fine city for food.")]
            >>> sorted({record.kind for record in memory.observe(chat, user_id="ann", thread_id="1")})
            ['episodic', 'semantic']
        """
        Owner.of(user_id, space)
        setting = Setting(
            user_id=user_id,
            space=space,
            thread_id=None if thread_id is None else str(thread_id),
            at=None if at is None else limits.instant("at", at),
            now=self._engine.now(),
            scope=limits.check_scope(scope),
        )
        with self._engine.repository.read_once():
            storable = privacy.storable(self._engine, as_messages(messages), setting)
            stored = observe.observe(self._engine, storable, setting, defer=self._deferral)
        if stored:
            self._background.wake()
        return stored

    @traced("remember")
    def remember(
        self,
        text: str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        kind: Kind = "semantic",
        importance: float | None = None,
        at: datetime | None = None,
        agent: str | None = None,
        scope: str | None = None,
        expires_at: datetime | None = None,
        metadata: Mapping[str, Scalar] | None = None,
    ) -> Record:
        """Store one fact or rule in the words given, redacted. Saying it again reinforces it.

        Args:
            text: What to remember, in at most 10,000 characters.
            user_id: The user whom it is for.
            space: A shared space to store it in.
            kind: "semantic" for a fact, "procedural" for a standing rule, "episodic" for an event.
            importance: From 0 to 1. By default it is judged from the text.
            at: When it was said. The default is now.
            agent: The name of the agent that wrote it. An agent's rule waits for `approve`.
            scope: A project or agent within the owner's memory. The record is recalled only there.
            expires_at: From this time on, the record is not recalled. It is not erased.
            metadata: Your own labels, for `where`: at most 64 keys with strings, numbers or booleans.

        Returns:
            The new record, or the one that it reinforced.

        Raises:
            ValueError: The text is empty or too long.

        Example:
            >>> fact = memory.remember("Invoices are due in 30 days.", space="billing", metadata={"v": 2})
            >>> fact.kind, fact.metadata
            ('semantic', {'v': 2})
        """
        owner = Owner.of(user_id, space)
        limits.check_choice("kind", kind, get_args(Kind))
        at = None if at is None else limits.instant("at", at)
        note = curate.note(self._engine, text, user_id=user_id, space=space, kind=kind, at=at, agent=agent)
        note = replace(
            note, scope=limits.check_scope(scope), metadata=limits.check_metadata("metadata", metadata)
        )
        if expires_at is not None:
            note = replace(note, expires_at=limits.instant("expires_at", expires_at))
        if importance is not None:
            note = replace(note, importance=limits.check_share("importance", importance))
        return curate.remember(self._engine, owner, [note])[0]

    @traced("recall")
    def recall(
        self,
        query: str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        spaces: Iterable[str] = (),
        k: int = 8,
        as_of: datetime | None = None,
        max_tokens: int | None = None,
        unfold: bool = True,
        spread: int = False,
        track: bool = True,
        scope: str | None = None,
        where: Mapping[str, Scalar] | None = None,
    ) -> list[Hit]:
        """Find the memories that bear on a query. No chat model is called.

        A hit may bring along what the user said later on its subject; see "later" in `Hit.parts`.

        Args:
            query: A question, or the user's message as it is.
            user_id: The user whose memory to search.
            space: A shared space to search. With `user_id`, both are searched.
            spaces: More shared spaces to search.
            k: The most hits to return, up to 1,000.
            as_of: Answer with what was known and true at this past time.
            max_tokens: The budget for the hits' text. The default is 200 times `k`.
            unfold: False returns summaries as they are, and does not search the episodes under them.
            spread: True also follows links from the best matches, and 2 follows them for two steps.
            track: False does not count the hits as used, so it leaves later scores as they were.
            scope: Search this scope too. What has no scope is always searched.
            where: Values that a record must have, for "kind", "category", "origin", "speaker", "thread_id"
                or keys of its metadata. It is applied before the best `k` are chosen.

        Returns:
            At most `k` hits, best first. The list is empty for small talk, or if nothing is relevant.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> [hit.record.text for hit in memory.recall("Where do I live?", user_id="ann")]
            ['I live in Lyon.']
        """
        owners = [Owner.of(user_id, space)]
        owners += [Owner.of(user_id)] if user_id and space else []
        owners += [Owner.of(space=name) for name in limits.check_names("spaces", spaces)]
        if spread not in (0, 1, 2):
            raise ValueError(f"spread must be False, True or 2 (steps along links), not {spread!r}.")
        options = search.Search(
            k=limits.check_count("k", k, limits.MAX_K),
            max_tokens=token_budget(k, max_tokens),
            as_of=None if as_of is None else limits.instant("as_of", as_of),
            unfold=unfold,
            reach=float(spread),
            track=track,
            scope=limits.check_scope(scope),
            where=limits.check_metadata("where", where),
        )
        query = limits.check_text("query", query, limits.MAX_MESSAGE_CHARACTERS)
        return search.recall(self._engine, query, owners, options)

    def profile(self, *, user_id: str, scope: str | None = None) -> list[Record]:
        """Return the records that every conversation should know, most important first.

        First comes what safety depends on (allergies, diet, medication, conditions, access needs), then what
        is pinned, then name, language, home and work. The nodes and the middleware show them once a thread.

        Args:
            user_id: Whose profile it is.
            scope: Also include what was stored in this scope.

        Returns:
            Active records, within the memory's `profile_tokens`. What safety depends on may exceed that.

        Example:
            >>> stored = memory.observe("I am allergic to peanuts.", user_id="ann")
            >>> [record.text for record in memory.profile(user_id="ann")]
            ['I am allergic to peanuts.']
        """
        return standing.profile(self._engine, Owner.of(user_id), limits.check_scope(scope))

    def records(
        self,
        *,
        user_id: str | None = None,
        space: str | None = None,
        kind: Kind | None = None,
        status: Status | None = "active",
        scope: str | None = None,
        where: Mapping[str, Scalar] | None = None,
    ) -> list[Record]:
        """List an owner's records, without ranking them or counting a use.

        Args:
            user_id: The user who owns them.
            space: The shared space that owns them, in place of a user.
            kind: Only "episodic", "semantic" or "procedural" records.
            status: Only "active", "archived", "superseded" or "quarantined" records. None means any.
            scope: Only the records written in this scope. By default, those of every scope and of none.
            where: Values that a record must have, as for `recall`.

        Returns:
            Every record that matches, oldest first. Expired records are among them.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann", metadata={"source": "crm"})
            >>> [record.text for record in memory.records(user_id="ann", where={"source": "crm"})]
            ['I live in Lyon.']
        """
        if kind is not None:
            limits.check_choice("kind", kind, get_args(Kind))
        if status is not None:
            limits.check_choice("status", status, get_args(Status))
        scope, where = limits.check_scope(scope), limits.check_metadata("where", where)
        with self._engine.repository.read(Owner.of(user_id, space), with_uses=True) as stored:
            found = stored.all("hot") if status == "active" else stored.all()
            wanted = (r for r in found if kind in (None, r.kind) and status in (None, r.status))
            return [
                self._engine.usage.current(r) for r in wanted if scope in (None, r.scope) and r.matches(where)
            ]

    def get(self, record_id: str, *, user_id: str | None = None, space: str | None = None) -> Record | None:
        """Read one record, whatever its status.

        Args:
            record_id: The record's id.
            user_id: The user who owns it.
            space: The shared space that owns it, in place of a user.

        Returns:
            The record, or None if this owner has none with that id.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.get(fact.id, user_id="ann").text
            'I live in Lyon.'
        """
        with self._engine.repository.read(Owner.of(user_id, space), with_uses=True) as stored:
            record = stored.get([record_id]).get(record_id)
            return record and self._engine.usage.current(record)

    def expand(self, record_id: str, *, user_id: str | None = None, space: str | None = None) -> list[Record]:
        """Read the original episodes behind a fact, or behind a summary of any level.

        Args:
            record_id: The id of the fact or summary.
            user_id: The user who owns it.
            space: The shared space that owns it, in place of a user.

        Returns:
            The episodes, oldest first.

        Raises:
            LookupError: This owner has no such record.

        Example:
            >>> stored = memory.observe("I live in Lyon. The move took all week.", user_id="ann")
            >>> fact = memory.records(user_id="ann", kind="semantic")[0]
            >>> [episode.text for episode in memory.expand(fact.id, user_id="ann")]
            ['I live in Lyon. The move took all week.']
        """
        return curate.expand(self._engine, Owner.of(user_id, space), record_id)

    def users(self) -> list[str]:
        """Return the ids of the store's users.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.users()
            ['ann']
        """
        return [owner.name for owner in self._engine.repository.owners() if owner.type == "user"]

    def spaces(self) -> list[str]:
        """Return the names of the store's shared spaces.

        Example:
            >>> fact = memory.remember("Invoices are due in 30 days.", space="billing")
            >>> memory.spaces()
            ['billing']
        """
        return [owner.name for owner in self._engine.repository.owners() if owner.type == "space"]

    def usage(self) -> dict[str, int]:
        """Read the store's running counts: the model's calls and tokens, fallbacks, and redactions.

        Returns:
            Each count by its name. "turns:waiting" and "turns:dropped" count this process's backlog, and
            are all that is returned while the store is down.

        Raises:
            StoreError: The store is down, and the backlog has nothing to report.

        Example:
            >>> fact = memory.remember("My PIN is 4821.", user_id="ann")
            >>> memory.usage()["redacted:PIN"]
            1
        """
        try:
            return self._engine.usage.tallies() | self._backlog.counts()
        except StoreError:
            if counts := self._backlog.counts():
                return counts
            raise

    def correct(
        self, record_id: str, text: str, *, user_id: str | None = None, space: str | None = None
    ) -> Record:
        """Replace a record with new words. The old one is kept as history; `forget` erases instead.

        The new record keeps the old one's scope, metadata and expiry. Correcting an episode or a summary
        also updates the facts that came from it.

        Args:
            record_id: The record to replace.
            text: The right words.
            user_id: The user who owns it.
            space: The shared space that owns it, in place of a user.

        Returns:
            The new record, or the old one if the words are the same.

        Raises:
            LookupError: This owner has no such record.
            ValueError: The record has already been replaced or ended, or the text is empty or too long.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.correct(fact.id, "I live in Lille.", user_id="ann").text
            'I live in Lille.'
        """
        return curate.correct(self._engine, Owner.of(user_id, space), record_id, text)

    def approve(self, record_id: str, *, user_id: str | None = None, space: str | None = None) -> Record:
        """Make a quarantined fact or rule active, so that it can be recalled.

        Args:
            record_id: The quarantined record.
            user_id: The user who owns it.
            space: The shared space that owns it, in place of a user.

        Returns:
            The active record. If it repeats one that was already active, that one is returned.

        Raises:
            LookupError: This owner has no such record.
            ValueError: The record is not quarantined.

        Example:
            >>> rule = memory.remember("Answer briefly.", user_id="ann", kind="procedural", agent="coach")
            >>> rule.status, memory.approve(rule.id, user_id="ann").status
            ('quarantined', 'active')
        """
        return curate.approve(self._engine, Owner.of(user_id, space), record_id)

    def pin(
        self, record_id: str, *, user_id: str | None = None, space: str | None = None, pinned: bool = True
    ) -> Record:
        """Keep a record from being archived, and put it in the profile. An archived one becomes active.

        Args:
            record_id: The record. A pinned rule is not in the profile, but ranks first among the rules.
            user_id: The user who owns it.
            space: The shared space that owns it, in place of a user.
            pinned: False removes the pin.

        Returns:
            The changed record.

        Raises:
            LookupError: This owner has no such record.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.pin(fact.id, user_id="ann").pinned
            True
        """
        action = "pinned" if pinned else "unpinned"
        return curate.change(self._engine, Owner.of(user_id, space), record_id, action, pinned=bool(pinned))

    def link(
        self,
        record_id: str,
        other_id: str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        type: LinkType = "related",
        weight: float = 1.0,
    ) -> Record:
        """Link two records of one owner, both ways. `recall(spread=True)` follows such links.

        Args:
            record_id: One record.
            other_id: The other.
            user_id: The user who owns them.
            space: The shared space that owns them, in place of a user.
            type: "related" or "contradicts". It replaces a link of that type between the two.
            weight: The link's strength, from 0 to 1.

        Returns:
            The first record, with its new link.

        Raises:
            LookupError: This owner lacks one of the records.
            ValueError: The two ids are the same.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> other = memory.remember("I cycle to work.", user_id="ann")
            >>> memory.link(fact.id, other.id, user_id="ann").links[-1].target == other.id
            True
        """
        limits.check_choice("type", type, ("related", "contradicts"))
        weight = limits.check_share("weight", weight)
        return curate.link(self._engine, Owner.of(user_id, space), (record_id, other_id), type, weight)

    def load_rules(
        self,
        path: str | Path,
        *,
        user_id: str | None = None,
        space: str | None = None,
        scope: str | None = None,
    ) -> list[Record]:
        """Store the items of a Markdown file, such as AGENTS.md, as standing rules.

        Loading the file again adds its new items and ends the rules that have left it. A warning is logged
        if some rules are past the budget of those shown in every thread.

        Args:
            path: The file. It is known again by its absolute path.
            user_id: Whose rules they are.
            space: A shared space to store them in instead.
            scope: The project in which they apply. By default, they apply everywhere.

        Returns:
            The file's rules that are in force, in the file's order.

        Raises:
            OSError: The file cannot be read.
            ValueError: It is not text.

        Example:
            >>> size = Path("AGENTS.md").write_text("- Always run the tests before a commit.")
            >>> [rule.text for rule in memory.load_rules("AGENTS.md", user_id="ann", scope="shop")]
            ['Always run the tests before a commit.']
        """
        scope = limits.check_scope(scope)
        return rule_files.load_rules(self._engine, Path(path), user_id=user_id, space=space, scope=scope)

    def export_rules(
        self, *, user_id: str | None = None, space: str | None = None, scope: str | None = None
    ) -> str:
        """Write the rules in force as Markdown that `load_rules` reads.

        Args:
            user_id: Whose rules to write.
            space: A shared space to read instead.
            scope: Adds this scope's rules to those that apply everywhere.

        Returns:
            A Markdown list, oldest rule first.

        Example:
            >>> rule = memory.remember("Answer briefly.", user_id="ann", kind="procedural")
            >>> "- Answer briefly." in memory.export_rules(user_id="ann")
            True
        """
        rules = standing.standing_rules(self._engine, Owner.of(user_id, space), limits.check_scope(scope))
        return format_rules([rule.text for rule in rules])

    def due_reviews(
        self, *, user_id: str | None = None, space: str | None = None, limit: int = 20
    ) -> list[Card]:
        """List the cards that are due for spaced review. A card is a question on a fact or a summary.

        Args:
            user_id: The user who owns the records.
            space: The shared space that owns the records, in place of a user.
            limit: The most cards to return.

        Returns:
            Overdue cards first, then new ones by importance. Each has `id`, `record_id`, `question`,
            `answer` and `due_at`.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.due_reviews(user_id="ann")[0].record_id == fact.id
            True
        """
        return review.due_cards(self._engine, Owner.of(user_id, space), limit)

    def review(
        self, card_id: str, grade: int, *, user_id: str | None = None, space: str | None = None
    ) -> Card:
        """Grade a card, which sets when it is next due. If its fact is wrong, `correct` or `forget` that.

        Args:
            card_id: The `id` of a card from `due_reviews`.
            grade: From 0 (forgotten) to 5 (perfect).
            user_id: The user who owns its record.
            space: The shared space that owns its record, in place of a user.

        Returns:
            The card, with its next `due_at`.

        Raises:
            LookupError: There is no such card. Its record may have changed or gone.
            ValueError: The grade is out of range, or the card was graded less than a day ago.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> card = memory.due_reviews(user_id="ann")[0]
            >>> memory.review(card.id, 5, user_id="ann").due_at > card.due_at
            True
        """
        return review.grade(self._engine, Owner.of(user_id, space), card_id, grade)

    def preview_forget(
        self,
        ids: Iterable[str] | str | None = None,
        *,
        user_id: str | None = None,
        space: str | None = None,
        thread_id: str | None = None,
        scope: str | None = None,
    ) -> ErasurePreview:
        """List what an erasure would remove, and remove nothing.

        Args:
            ids: Preview `forget` of these records.
            user_id: The user who owns the records.
            space: The shared space that owns the records, in place of a user.
            thread_id: Preview `forget_thread`. With neither this nor `ids`, it is `forget_all`.
            scope: Preview `forget_all` of this scope.

        Returns:
            The records that would go (`erased`), those that would lose a part (`edited`), and a `token`.

        Raises:
            ValueError: More than one of `ids`, `thread_id` and `scope` is given.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> preview = memory.preview_forget(fact.id, user_id="ann")
            >>> [record.text for record in preview.erased]
            ['I live in Lyon.']
            >>> memory.forget(fact.id, user_id="ann", expect=preview.token)
            1
        """
        if sum(each is not None for each in (ids, thread_id, scope)) > 1:
            raise ValueError("Pass only one of ids, thread_id and scope.")
        if ids is not None:
            targets = erase.of_ids(Owner.of(user_id, space), limits.check_names("ids", ids))
        elif thread_id is not None:
            targets = erase.of_thread(self._engine, Owner.of(user_id, space), thread_id, user_id)
        else:
            targets = erase.of_owner(self._engine, user_id, space, limits.check_scope(scope))
        return erase.preview(self._engine, targets)

    @traced("forget")
    def forget(
        self,
        ids: Iterable[str] | str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        expect: str | None = None,
    ) -> int:
        """Erase records for good, with the words that they came from and the copies of those words.

        Args:
            ids: One record's id, or several. An id that this owner does not have is ignored.
            user_id: The user who owns them.
            space: The shared space that owns them, in place of a user.
            expect: The `token` of a `preview_forget`, to erase exactly what it showed.

        Returns:
            How many records went whole. Others may have lost a sentence or a value.

        Raises:
            StalePreviewError: The erasure would differ from the preview. Nothing was erased.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.forget(fact.id, user_id="ann")
            1
        """
        owner, wanted = Owner.of(user_id, space), set(limits.check_names("ids", ids))
        if user_id is not None:  # a waiting turn may repeat what is erased
            self._backlog.store_turns_of(user_id)
        return erase.forget_ids(self._engine, owner, wanted, expect=expect)

    @traced("forget_thread")
    def forget_thread(
        self,
        thread_id: str,
        *,
        user_id: str | None = None,
        space: str | None = None,
        checkpointer: Any = None,
        expect: str | None = None,
    ) -> int:
        """Erase what was learnt in a thread. A fact that another thread also supports stays.

        Args:
            thread_id: The thread.
            user_id: The user, in their own memory and in every space. With `space`, in that space alone.
            space: The space. Without `user_id`, every user's records of the thread go.
            checkpointer: Also delete the thread from this LangGraph checkpointer.
            expect: The `token` of a `preview_forget`, to erase exactly what it showed.

        Returns:
            How many records went whole.

        Raises:
            StalePreviewError: The erasure would differ from the preview. Nothing was erased.

        Example:
            >>> stored = memory.observe("I live in Lyon.", user_id="ann", thread_id="42")
            >>> memory.forget_thread("42", user_id="ann")  # the episode and its fact
            2
        """
        owner = Owner.of(user_id, space)
        with erasing_turns(self._engine, self._backlog, user_id, space, f"thread {thread_id}", expect):
            return erase.forget_thread(
                self._engine, owner, thread_id, checkpointer, user_id=user_id, expect=expect
            )

    @traced("forget_all")
    def forget_all(
        self,
        *,
        user_id: str | None = None,
        space: str | None = None,
        scope: str | None = None,
        checkpointer: Any = None,
        expect: str | None = None,
    ) -> int:
        """Erase a space, or a user with all that was written for them in spaces.

        Args:
            user_id: The user to erase.
            space: The space to erase, in place of a user.
            scope: Erase only what was written in this scope.
            checkpointer: Also delete the user's threads (with `scope`, those that wrote in it).
            expect: The `token` of a `preview_forget`, to erase exactly what it showed.

        Returns:
            How many records went whole.

        Raises:
            ValueError: Both `user_id` and `space` are given.
            StalePreviewError: The erasure would differ from the preview. Nothing was erased.

        Example:
            >>> fact = memory.remember("I live in Lyon.", user_id="ann")
            >>> memory.forget_all(user_id="ann")
            1
        """
        scope = limits.check_scope(scope)
        part = "all" if scope is None else f"scope {scope}"
        with erasing_turns(self._engine, self._backlog, user_id, space, part, expect):
            return erase.forget_all(self._engine, user_id, space, scope, checkpointer, expect)

    def flush(self) -> int:
        """Wait for background work: turns in the backlog, replies' vectors, extraction, and use counts.

        Returns:
            How many turns still wait, once `timeout` seconds have passed with none stored. Normally 0.

        Example:
            >>> stored = memory.observe("I live in Lyon.", user_id="ann")
            >>> memory.flush()
            0
        """
        return self._lifecycle.flush()

    def close(self) -> None:
        """Finish background work and release the store. Closing twice does nothing.

        The last to close a folder scrubs erased text from its files. A memory that is still open when the
        process exits is closed then, and its extraction waits for the next start.

        Example:
            >>> memory.close()
        """
        self._lifecycle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    aobserve = _async_form(observe)
    aremember = _async_form(remember)
    arecall = _async_form(recall)
    aprofile = _async_form(profile)
    arecords = _async_form(records)
    aget = _async_form(get)
    aexpand = _async_form(expand)
    acorrect = _async_form(correct)
    aapprove = _async_form(approve)
    apin = _async_form(pin)
    alink = _async_form(link)
    adue_reviews = _async_form(due_reviews)
    areview = _async_form(review)
    apreview_forget = _async_form(preview_forget)
    aforget = _async_form(forget)
    aforget_thread = _async_form(forget_thread)
    aforget_all = _async_form(forget_all)
    aflush = _async_form(flush)
    aclose = _async_form(close)


def engine_of(memory: Memory) -> Engine:
    """Return a memory's engine, for the rest of the package. Raise TypeError for anything but a `Memory`."""
    if not isinstance(memory, Memory):
        raise TypeError(f'Expected a Memory, such as Memory("./memory"), not {type(memory).__name__}.')
    return memory._engine


def backlog_of(memory: Memory) -> Backlog:
    """Return the queue of turns that wait for the store, for the nodes and the middleware."""
    return memory._backlog
