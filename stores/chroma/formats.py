"""The version of the layout that docs/storage-format.md describes."""

from langgraph_souvenir.core.errors import StoreError

FORMAT = 2


def refuse_newer(stored: int, store: str) -> None:
    if stored > FORMAT:
        raise StoreError(
            f"The store at {store} has format {stored}, and this version of Souvenir reads up to {FORMAT}. "
            "Upgrade langgraph-souvenir. Nothing was changed."
        )
