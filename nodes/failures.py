"""What a turn does when its memory fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from langgraph_souvenir.core.errors import RedactionError, cause_of

logger = logging.getLogger("langgraph_souvenir")


@contextmanager
def turn_goes_on(step: str) -> Iterator[None]:
    """Log any failure in the block, and go on. Only a failure of redaction ends the run."""
    try:
        yield
    except RedactionError:
        raise
    except Exception as error:  # noqa: BLE001  The store, the embedder and their clients can raise anything.
        logger.warning("%s failed, and the turn goes on without it: %s", step, cause_of(error))
