"""`Memory`: checks its arguments, and hands each job to the part that does it."""

import atexit
import logging
import os
import ssl
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager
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
from langgraph_souvenir.engine.backlog import Backlog, WaitingTurn
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.offload import offload
from langgraph_souvenir.engine.common.tracing import traced
from langgraph_souvenir.engine.erasure import erase
from langgraph_souvenir.engine.erasure.preview import ErasurePreview
from langgraph_souvenir.engine.recall import search, standing
from langgraph_souvenir.engine.recall.options import token_budget
from langgraph_souvenir.engine.write import curate, extraction_batch, observe, rule_files
from langgraph_souvenir.stores.deferred_vectors import DeferredVectors
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.repository import Access, Location, Repository
from langgraph_souvenir.stores.usage import UsageCounter

logger = logging.getLogger("langgraph_souvenir")
P = ParamSpec("P")
T = TypeVar("T")


def _twin(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Return the async form of a method. Chroma and the embedder block, so it runs in a thread."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (method, id(args[0]), str(kwargs.get("space") or kwargs.get("user_id")))
        return await offload(key, method, *args, **kwargs)

    return twin


class Memory:
    """Long-term memory for many users, in Chroma. Thread-safe, and a context manager.

    Args:
        location: A folder, the URL of a Chroma server, or a Chroma client.
        model: A LangChain chat model or its "provider:name". It extracts facts and writes summaries,
            in the background. Without one, English and French rules do.
        embeddings: A LangChain `Embeddings` or its "provider:name". The default is a small local model.
        redactor: What removes secrets before anything is embedded, sent or stored.
        weights: Changes to the weights of relevance, recency, frequency and importance.
        clock: Returns the present, as an aware datetime.
        instructions: Added to the model's instructions for extraction.
        extractor: Your own extraction, in place of the model's: it takes episodes and returns facts.
        affect: Let successes, failures, praise and frustration set a mode that shifts recall.
        profile_tokens: The budget of the profile. What safety depends on may exceed it; 0 turns it all off.
        private_tools: Names of tools whose calls and results are never stored.
        approve_rules: Make the rules that users state in conversation wait for `approve`.
        backlog: A folder for the turns that wait while the store is down, so that they outlive the process.
        cache_mb: The most that the search indexes of a store may take in this process. The default is 256.
        headers: Sent with each request to a URL, such as `{"Authorization": ...}`.
        tenant: The tenant on that server.
        database: The database on that server, which must exist.
        verify: Which certificates to trust: a file of them, an `ssl.SSLContext`, or `False` for any.
        timeout: The seconds to wait for a server, when connecting and for each answer.

    Wherever a method takes `user_id`, `space` names a shared space instead.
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
        # Nothing may raise after this line: a store that is never closed is never scrubbed.
        private = frozenset(limits.check_names("private_tools", private_tools))
        self._backlog = Backlog(self._store_waiting, None if backlog is None else Path(backlog).expanduser())
        self._timeout = timeout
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
        self._process: int | None = os.getpid()
        atexit.register(self._close_at_exit)
        self._backlog.retry()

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
        """Stores what is new in these messages, durably, and returns the records that it wrote."""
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
        """Stores one fact, or with `kind="procedural"` one rule. Saying it again reinforces it.

        With `agent`, the record is marked as that agent's, and a rule waits for approval.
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
        """At most `k` relevant memories, best first, from the user's own and from `spaces`.

        `as_of` answers for a past date. `max_tokens` defaults to 200 a hit. `unfold=False` leaves
        summaries closed, `spread=True` follows links, and `track=False` looks without counting as a use.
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
            Active records, within the memory's `profile_tokens`.

        Raises:
            ValueError: If `user_id` or `scope` is blank.
            StoreError: If the store cannot be read.

        Example:
            >>> memory.observe("I am allergic to peanuts.", user_id="ann")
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
        """Every record that matches, oldest first. `status=None` means any."""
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
        """One record of this owner, whatever its status."""
        with self._engine.repository.read(Owner.of(user_id, space), with_uses=True) as stored:
            record = stored.get([record_id]).get(record_id)
            return record and self._engine.usage.current(record)

    def expand(self, record_id: str, *, user_id: str | None = None, space: str | None = None) -> list[Record]:
        """The original episodes behind a fact or a summary of any level."""
        return curate.expand(self._engine, Owner.of(user_id, space), record_id)

    def users(self) -> list[str]:
        return [owner.name for owner in self._engine.repository.owners() if owner.type == "user"]

    def spaces(self) -> list[str]:
        return [owner.name for owner in self._engine.repository.owners() if owner.type == "space"]

    def usage(self) -> dict[str, int]:
        """Return the store's running counts: the model's calls and tokens, fallbacks, redactions.

        "turns:waiting" and "turns:dropped" count this process's backlog. While the store is down, they come
        alone.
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
        """Supersedes a record with new words, and returns the new record. `forget` erases instead."""
        return curate.correct(self._engine, Owner.of(user_id, space), record_id, text)

    def approve(self, record_id: str, *, user_id: str | None = None, space: str | None = None) -> Record:
        """Lets a quarantined fact or rule be recalled."""
        return curate.approve(self._engine, Owner.of(user_id, space), record_id)

    def pin(
        self, record_id: str, *, user_id: str | None = None, space: str | None = None, pinned: bool = True
    ) -> Record:
        """Keeps a record from ever being archived."""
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
        """Joins two records as `related`, or as `contradicts`."""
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
            memory.load_rules("AGENTS.md", user_id="ann", scope="shop")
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
            Path("AGENTS.md").write_text(memory.export_rules(user_id="ann", scope="shop"))
        """
        rules = standing.standing_rules(self._engine, Owner.of(user_id, space), limits.check_scope(scope))
        return format_rules([rule.text for rule in rules])

    def due_reviews(
        self, *, user_id: str | None = None, space: str | None = None, limit: int = 20
    ) -> list[Card]:
        """The cards to review now: overdue ones first, then new ones by importance."""
        return review.due_cards(self._engine, Owner.of(user_id, space), limit)

    def review(
        self, card_id: str, grade: int, *, user_id: str | None = None, space: str | None = None
    ) -> Card:
        """Grades a card from 0 (forgotten) to 5 (perfect). If its fact is wrong, `correct` or `forget` it."""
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
            thread_id: Preview `forget_thread`. With neither this nor `ids`, it is `forget_all`.
            scope: Preview `forget_all` of this scope.

        Returns:
            The records that would go (`erased`), those that would lose a part (`edited`), and a `token`.

        Raises:
            ValueError: More than one of `ids`, `thread_id` and `scope` is given.

        Example:
            >>> preview = memory.preview_forget([fact.id], user_id="ann")
            >>> memory.forget([fact.id], user_id="ann", expect=preview.token)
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
            ids: The records. An id that this owner does not have is ignored.
            expect: The `token` of a `preview_forget`, to erase exactly what it showed.

        Returns:
            How many records went whole. Others may have lost a sentence or a value.

        Raises:
            StalePreviewError: The erasure would differ from the preview. Nothing was erased.

        Example:
            >>> memory.forget([fact.id], user_id="ann")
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
            user_id: The user, in their own memory and in every space. With `space`, in that space alone.
            space: The space. Without `user_id`, every user's records of the thread go.
            checkpointer: Also delete the thread from this LangGraph checkpointer.
            expect: As for `forget`, whose result and errors it shares.

        Example:
            >>> memory.forget_thread("42", user_id="ann", checkpointer=checkpointer)
        """
        owner = Owner.of(user_id, space)
        with self._erasing_waiting(user_id, space, f"thread {thread_id}", expect):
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
            scope: Erase only what was written in this scope.
            checkpointer: Also delete the user's threads (with `scope`, those that wrote in it).
            expect: As for `forget`, whose result and errors it shares.

        Example:
            >>> memory.forget_all(user_id="ann", checkpointer=checkpointer)
        """
        scope = limits.check_scope(scope)
        with self._erasing_waiting(user_id, space, "all" if scope is None else f"scope {scope}", expect):
            return erase.forget_all(self._engine, user_id, space, scope, checkpointer, expect)

    def flush(self) -> int:
        """Wait for background work: turns in the backlog, replies' vectors, extraction, and use counts.

        Returns:
            How many turns still wait, once `timeout` seconds have passed with none stored. Normally 0.
        """
        if waiting := self._backlog.flush(self._timeout):
            logger.warning("%d turns are not stored yet, and will be tried again.", waiting)
        else:
            self._engine.vectors.find()
            self._engine.vectors.finish()
            self._background.flush()
        return waiting

    def close(self) -> None:
        """Finishes background work, scrubs erased text from a folder, and lets go of it."""
        self._close(outbox=self._background.extractor is not None, timeout=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    aobserve = _twin(observe)
    aremember = _twin(remember)
    arecall = _twin(recall)
    aprofile = _twin(profile)
    arecords = _twin(records)
    aget = _twin(get)
    aexpand = _twin(expand)
    acorrect = _twin(correct)
    aapprove = _twin(approve)
    apin = _twin(pin)
    alink = _twin(link)
    adue_reviews = _twin(due_reviews)
    areview = _twin(review)
    apreview_forget = _twin(preview_forget)
    aforget = _twin(forget)
    aforget_thread = _twin(forget_thread)
    aforget_all = _twin(forget_all)
    aflush = _twin(flush)
    aclose = _twin(close)

    def _store_waiting(self, turn: WaitingTurn) -> None:
        """Store a turn from the backlog, unless some worker has erased its user or its thread since."""
        user_id, thread_id = (
            turn.user_id or threads.only_user_of(self._engine, turn.thread_id),
            turn.thread_id,
        )
        if not threads.was_erased_since(self._engine, turn.queued_at, user_id, turn.parts):
            if thread_id is not None:
                threads.register(self._engine, thread_id, user_id, None)
            at = datetime.fromisoformat(turn.at)
            self.observe(turn.read_messages(), user_id=user_id, thread_id=thread_id, at=at, scope=turn.scope)

    @contextmanager
    def _erasing_waiting(
        self, user_id: str | None, space: str | None, part: str, expect: str | None
    ) -> Iterator[None]:
        """Extend the erasure in the block to the waiting turns that have `part` among their `parts`."""
        if user_id is None or space is not None:  # turns go to users' own memories only
            yield
        elif expect is None:
            self._backlog.discard(Owner.of(user_id).name, part)
            threads.note_erasure(self._engine, user_id, part)
            yield
        else:  # the erasure may be refused, and then nothing must be lost
            self._backlog.store_turns_of(user_id)
            yield
            threads.note_erasure(self._engine, user_id, part)

    def _close_at_exit(self) -> None:
        """A model may take minutes to answer, so the outbox waits for the next start."""
        try:
            self._close(outbox=False, timeout=2.0)
        except StoreError as error:
            logger.warning("The store was not closed cleanly: %s", error)

    def _close(self, *, outbox: bool, timeout: float | None) -> None:
        process, self._process = self._process, None
        if process != os.getpid():
            return
        atexit.unregister(self._close_at_exit)
        try:
            self._backlog.close(self._timeout)
            self._background.stop(timeout)
            self._engine.vectors.close(timeout)
            self._background.flush(outbox=outbox)
        except StoreError as error:
            logger.warning(
                "The latest use counts are lost, and extraction waits for the next start: %s", error
            )
        finally:
            self._engine.repository.close()


def engine_of(memory: Memory) -> Engine:
    """For the rest of the package, which builds on the same parts."""
    if not isinstance(memory, Memory):
        raise TypeError(f'Expected a Memory, such as Memory("./memory"), not {type(memory).__name__}.')
    return memory._engine


def backlog_of(memory: Memory) -> Backlog:
    """Return the queue of turns that wait for the store, for the nodes and the middleware."""
    return memory._backlog
