"""All that knows Chroma's private files or attributes. It imports nothing else from `stores`.

- check: `check_database`, `check_indexes` and `has_store`
- repair: `EmbeddedChroma`, when it opens or restarts
- scrub: `EmbeddedChroma.close`
- snapshot: `snapshot`

`http_api` reaches into the HTTP client. It is a module of its own, since importing Chroma is slow.
"""

from langgraph_souvenir.stores.chroma.internals.embedded import (
    SYNC_THRESHOLD,
    EmbeddedChroma,
    is_engine_failure,
    refuse_after_fork,
)
from langgraph_souvenir.stores.chroma.internals.files import (
    PREFIX,
    RESTORE,
    Scope,
    check_database,
    check_indexes,
    has_store,
    snapshot,
)

__all__ = [
    "PREFIX",
    "RESTORE",
    "SYNC_THRESHOLD",
    "EmbeddedChroma",
    "Scope",
    "check_database",
    "check_indexes",
    "has_store",
    "is_engine_failure",
    "refuse_after_fork",
    "snapshot",
]
