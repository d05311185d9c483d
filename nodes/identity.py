"""Who a run is for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import Any
from uuid import UUID

from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.nodes.failures import logger, turn_goes_on

UserOf = Callable[[Runtime[Any]], str | None]
SpacesOf = Callable[[Runtime[Any]], Iterable[str]]

_NO_USER = (
    "Souvenir does not know whose memory to use. Pass a user id with the run: "
    'graph.invoke(inputs, config, context={"user_id": "ann@example.org"}).'
)
_TWO_USERS = (
    "The run's user_id differs from the identity that the server authenticated. Leave user_id out; or, "
    "if one credential serves many users, settle it with "
    "user_id=lambda runtime: ... on the nodes or the middleware."
)
# What a function of the context raises once the context is gone.
_CONTEXT_GONE = (AttributeError, KeyError, TypeError)


@dataclass(frozen=True, slots=True)
class RunIdentity:
    user_id: str
    spaces: tuple[str, ...]
    thread_id: str | None

    @property
    def owners(self) -> list[Owner]:
        return [Owner.of(self.user_id), *(Owner.of(space=space) for space in self.spaces)]


@dataclass(frozen=True, slots=True)
class IdentityResolver:
    """Reads the caller from the running graph. There is never a shared default."""

    engine: Engine
    user_of: UserOf | None = None
    spaces_of: SpacesOf | None = None

    def __post_init__(self) -> None:
        for name, function in (("user_id", self.user_of), ("spaces", self.spaces_of)):
            if function is not None and (not callable(function) or iscoroutinefunction(function)):
                raise TypeError(f"{name} must be a plain function of the runtime: lambda runtime: ...")

    def at_start(self) -> RunIdentity:
        """For a new turn, which must say who it is for."""
        runtime = _runtime()
        if _is_nested():  # it may be starting in a run that has resumed
            identity = self.midway()
        else:
            user_id = checked_user(_unless_gone(self.user_of or _named_user, runtime))
            spaces = self.spaces_of(runtime) if self.spaces_of else ()
            identity = RunIdentity(user_id, _checked_spaces(spaces), _thread_id())
        return self.noted(identity)

    def noted(self, identity: RunIdentity) -> RunIdentity:
        """Puts the thread on record as the caller's, for a resume and for erasure."""
        if identity.thread_id is not None:
            with turn_goes_on("Noting whose thread this is"):
                let_in = identity.spaces if self.spaces_of else None
                threads.register(self.engine, identity.thread_id, identity.user_id, let_in)
        return identity

    def unless_store_is_down(self, *, starting: bool = False) -> RunIdentity | None:
        """None when only the store could say who the caller is, and it does not answer."""
        try:
            return self.at_start() if starting else self.midway()
        except StoreError as error:
            logger.warning("Finding the user failed, and the turn goes on without memory: %s", error)
            return None

    def midway(self) -> RunIdentity:
        """For a later step. A run that resumes has lost its context, so the thread's record speaks for it."""
        runtime, thread_id = _runtime(), _thread_id()
        user_id = _unless_gone(self.user_of or _named_user, runtime)
        spaces = _unless_gone(self.spaces_of, runtime) if self.spaces_of else ()
        if user_id is None or spaces is None:
            known = threads.users_of(self.engine, thread_id) if thread_id else {}
            if user_id is None and len(known) != 1:
                raise ValueError(_NO_USER)
            user_id = next(iter(known)) if user_id is None else user_id
            spaces = known.get(user_id, []) if spaces is None else spaces
        return RunIdentity(checked_user(user_id), _checked_spaces(spaces), thread_id)


def _unless_gone(function: Callable[[Runtime[Any]], Any], runtime: Runtime[Any]) -> Any:
    try:
        return function(runtime)
    except _CONTEXT_GONE:
        if runtime.context:
            raise
        return None


def _named_user(runtime: Runtime[Any]) -> Any:
    context = runtime.context
    passed = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
    if passed is None:
        passed = get_config().get("configurable", {}).get("user_id")
    user = runtime.server_info.user if runtime.server_info else None
    if user is None or not user.identity:
        return passed
    if type(user).__name__ == "StudioUser":  # the developer, who may try the agent as anyone
        return user.identity if passed is None else passed
    if passed is not None and str(passed) != user.identity:
        raise PermissionError(_TWO_USERS)
    return user.identity


def _checked_spaces(spaces: Any) -> tuple[str, ...]:
    return tuple(Owner.of(space=space).name for space in check_names("spaces", spaces or ()))


def checked_user(user_id: Any) -> str:
    if user_id is None:
        raise ValueError(_NO_USER)
    is_key = isinstance(user_id, int | UUID) and not isinstance(user_id, bool)
    return Owner.of(str(user_id) if is_key else user_id).name


def _runtime() -> Runtime[Any]:
    return get_runtime() or Runtime()


def _is_nested() -> bool:
    """Whether this is a subgraph, or an agent that a tool or a node calls."""
    return "|" in get_config().get("configurable", {}).get("checkpoint_ns", "")


def _thread_id() -> str | None:
    thread_id = get_config().get("configurable", {}).get("thread_id")
    return None if thread_id is None else str(thread_id)
