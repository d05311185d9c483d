"""A checkpointer that redacts whatever it is given to keep."""

from langgraph_souvenir.stores.saver.saver import RedactingSaver

__all__ = ["RedactingSaver"]
