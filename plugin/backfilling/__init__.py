"""Learning from the threads that a checkpointer already holds."""

from langgraph_souvenir.backfilling.learning import abackfill, backfill

__all__ = ["abackfill", "backfill"]
