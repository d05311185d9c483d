"""Who a run is for, and what it may do with their memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import lru_cache
from inspect import iscoroutinefunction
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from langchain_core.messages import BaseMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.limits import check_choice, check_names, check_scope
from langgraph_souvenir.core.privacy import ends_in_private
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.turns import MODES, Mode, TurnSettings, latest_turn
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.privacy import is_private_thread
from langgraph_souvenir.nodes.delegation import callers_settings
from langgraph_souvenir.nodes.failures import logger, turn_goes_on

UserOf = Callable[[Runtime[Any]], str | None]
SpacesOf = Callable[[Runtime[Any]], Iterable[str]]
ScopeOf = Callable[[Runtime[Any]], str | None]

_NO_USER = (
    "Souvenir does not know whose memory to use. Pass a user id with the run: "
    'graph.invoke(inputs, config, context={"user_id": "ann@example.org"}). '
    'For a visitor who has none, pass context={"memory_mode": "off"}.'
)
_TWO_USERS = (
    "The run's user_id differs from the identity that the server authenticated. Leave user_id out; or, "
    "if one credential serves many users, name the user with "
    "user_id=lambda runtime: ... on the nodes or the middleware."
)
# What a function of the context raises once the context is gone.
_CONTEXT_GONE = (AttributeError, KeyError, TypeError)


@dataclass(frozen=True, slots=True)
class RunIdentity:
    """A run's user, thread and settings. `user_id` is empty if the user is not known."""

    user_id: str
    spaces: tuple[str, ...]
    thread_id: str | None
    scope: str | None = None
    mode: Mode = "on"
    timezone: tzinfo | None = None

    @property
    def owners(self) -> list[Owner]:
        return [Owner.of(self.user_id), *(Owner.of(space=space) for space in self.spaces)]

    @property
    def recalls(self) -> bool:
        return self.mode != "off"

    @property
    def stores(self) -> bool:
        return self.mode == "on"

    @property
    def settings(self) -> TurnSettings:
        return TurnSettings(self.mode, self.scope, str(self.timezone) if self.timezone else None)


@dataclass(frozen=True, slots=True)
class IdentityResolver:
    """Reads a `RunIdentity` from the running graph. There is never a shared default user."""

    engine: Engine
    user_of: UserOf | None = None
    spaces_of: SpacesOf | None = None
    scope_of: ScopeOf | None = None

    def __post_init__(self) -> None:
        functions = {"user_id": self.user_of, "spaces": self.spaces_of, "scope": self.scope_of}
        for name, function in functions.items():
            if function is not None and (not callable(function) or iscoroutinefunction(function)):
                raise TypeError(f"{name} must be a plain function of the runtime: lambda runtime: ...")

    def at_start(self, messages: Sequence[BaseMessage] = ()) -> RunIdentity:
        """Resolve the identity for a new turn, which must name its user, and register the thread."""
        if _is_nested():  # it may be starting in a run that has resumed
            return self.noted(self.midway(messages))
        runtime = _runtime()
        settings = self._settings(runtime).over(TurnSettings(TurnSettings.of(latest_turn(messages)).mode))
        user_id = self._user(runtime, settings)
        spaces = self.spaces_of(runtime) if self.spaces_of and user_id and settings.mode != "off" else ()
        is_new = not any(message.type == "ai" for message in messages)
        return self.noted(_identity(user_id, spaces, settings), is_new=bool(messages) and is_new)

    def midway(self, messages: Sequence[BaseMessage] = ()) -> RunIdentity:
        """Resolve the identity for a later step of the turn that `messages` end with.

        A resumed run has lost its context. Its settings then come from the turn's messages, and its user
        from the thread's registration.
        """
        runtime, thread_id = _runtime(), _thread_id()
        settings = self._turn_settings(runtime, messages)
        user_id = self._user(runtime, settings)
        if settings.mode == "off":
            return _identity(user_id, (), settings)
        spaces = _unless_gone(self.spaces_of, runtime) if self.spaces_of else ()
        if user_id is None or spaces is None:
            known = threads.users_of(self.engine, thread_id) if thread_id else {}
            if user_id is None:
                if len(known) != 1:
                    raise ValueError(_NO_USER)
                [user_id] = known
                settings = settings.over(known[user_id].settings)
            if spaces is None:
                spaces = known[user_id].spaces if user_id in known else ()
        return _identity(user_id, spaces, settings)

    def unless_store_is_down(
        self, messages: Sequence[BaseMessage] = (), *, starting: bool = False
    ) -> RunIdentity | None:
        """Resolve the identity. Return None if only the store could name the user, and it does not answer."""
        try:
            return self.at_start(messages) if starting else self.midway(messages)
        except StoreError as error:
            logger.warning("Finding the user failed, and the turn goes on without memory: %s", error)
            return None

    def to_store(self, messages: Sequence[BaseMessage]) -> RunIdentity:
        """Resolve the identity for storing. If the store is down, the backlog looks the user up later."""
        try:
            return self.midway(messages)
        except StoreError:
            settings = self._turn_settings(_runtime(), messages)
            return replace(_identity("unknown", (), settings), user_id="")

    def for_tool(self, messages: Sequence[BaseMessage]) -> RunIdentity:
        """Resolve the identity for a memory tool. For a call that must store nothing, the mode is "read"."""
        identity = self.noted(self.midway(messages))
        if identity.stores and (
            ends_in_private(messages, self.engine.private_tools)
            or is_private_thread(self.engine, identity.owners[0], identity.thread_id)
        ):
            return replace(identity, mode="read")
        return identity

    def noted(self, identity: RunIdentity, *, is_new: bool = False) -> RunIdentity:
        """Register the thread as the user's, so that a resume and an erasure can find it."""
        if identity.thread_id is not None and identity.user_id:
            with turn_goes_on("Noting whose thread this is"):
                spaces = identity.spaces if self.spaces_of else None
                threads.register(
                    self.engine,
                    identity.thread_id,
                    identity.user_id,
                    spaces,
                    identity.settings,
                    is_new=is_new,
                )
        return identity

    def _user(self, runtime: Runtime[Any], settings: TurnSettings) -> Any:
        try:
            return _unless_gone(self.user_of or _named_user, runtime)
        except _CONTEXT_GONE:
            if settings.mode != "off":
                raise
            return None

    def _turn_settings(self, runtime: Runtime[Any], messages: Sequence[BaseMessage]) -> TurnSettings:
        return self._settings(runtime).over(TurnSettings.of(latest_turn(messages))).over(callers_settings())

    def _settings(self, runtime: Runtime[Any]) -> TurnSettings:
        given, zone = _given(runtime, "memory_mode"), _given(runtime, "timezone")
        mode = cast(Mode, "on" if given is None else given)
        check_choice("memory_mode", mode, MODES)
        if mode == "off":
            return TurnSettings(mode)
        scope = _unless_gone(self.scope_of, runtime) if self.scope_of else _given(runtime, "memory_scope")
        return TurnSettings(mode, check_scope(_as_name(scope)), str(zone) if zone else None)


def queue_for(work: str) -> tuple[str, str] | None:
    """Name the queue for this run's blocking work, so that one user's slow calls do not delay the others'."""
    name = _given(_runtime(), "user_id") or _thread_id()
    return None if name is None else (work, str(name))


def checked_user(user_id: Any) -> str:
    if user_id is None:
        raise ValueError(_NO_USER)
    return Owner.of(_as_name(user_id)).name


@lru_cache(maxsize=1_000)
def zone_named(name: str) -> tzinfo:
    """Look up an IANA time zone. An unknown name means UTC, with one warning."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        logger.warning(
            'The timezone %.60r is unknown, so UTC is used. Pass a name like "Europe/Paris".', name
        )
        return UTC


def _identity(user_id: Any, spaces: Any, settings: TurnSettings) -> RunIdentity:
    return RunIdentity(
        "" if settings.mode == "off" and user_id in (None, "") else checked_user(user_id),
        tuple(Owner.of(space=space).name for space in check_names("spaces", spaces or ())),
        _thread_id(),
        settings.scope,
        settings.mode,
        zone_named(str(settings.timezone)) if settings.timezone else None,
    )


def _as_name(value: Any) -> Any:
    """Turn a database key into a string, and leave any other value for the caller to check."""
    return str(value) if isinstance(value, int | UUID) and not isinstance(value, bool) else value


def _unless_gone(function: Callable[[Runtime[Any]], Any], runtime: Runtime[Any]) -> Any:
    """Call a function of the context. Return None if it fails because the run has no context."""
    try:
        return function(runtime)
    except _CONTEXT_GONE:
        if runtime.context:
            raise
        return None


def _given(runtime: Runtime[Any], key: str) -> Any:
    """Read a key from the run's context, or else from its `configurable`."""
    context = runtime.context
    value = context.get(key) if isinstance(context, Mapping) else getattr(context, key, None)
    return get_config().get("configurable", {}).get(key) if value is None else value


def _named_user(runtime: Runtime[Any]) -> Any:
    passed = _given(runtime, "user_id")
    user = runtime.server_info.user if runtime.server_info else None
    if user is None or not user.identity:
        return passed
    if _is_developer(user):
        return user.identity if passed is None else passed
    if passed is not None and str(passed) != user.identity:
        raise PermissionError(_TWO_USERS)
    return user.identity


def _is_developer(user: Any) -> bool:
    """Tell whether the caller is Studio or holds the deployment's API key, and so may act for anyone.

    A deployed server stores a run as JSON and rebuilds its user, so only `kind` is left of the class.
    """
    return "StudioUser" in (type(user).__name__, getattr(user, "kind", None))


def _runtime() -> Runtime[Any]:
    return get_runtime() or Runtime()


def _is_nested() -> bool:
    """Tell whether this is a subgraph, or an agent that a tool or a node calls."""
    return "|" in get_config().get("configurable", {}).get("checkpoint_ns", "")


def _thread_id() -> str | None:
    thread_id = get_config().get("configurable", {}).get("thread_id")
    return None if thread_id is None else str(thread_id)
