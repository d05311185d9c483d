"""What a store says about itself: its format, its embedder and where its records are."""

from dataclasses import asdict, dataclass

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.ledger import Ledger
from langgraph_souvenir.stores.embedding.embedder import Embedder, Profile

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    embedder: Profile
    collection: str = "souvenir-records"

    def check(self, embedder: Embedder, store: str) -> None:
        if not embedder.matches(self.embedder):
            raise StoreError(
                f"The store at {store} was built with the embedder {self.embedder.name}, and "
                f"{embedder.name} gives other vectors. Open it with the first, or convert it with "
                "`souvenir reembed`. Nothing was changed."
            )


def open_manifest(ledger: Ledger, embedder: Embedder) -> Manifest:
    """The stored manifest, or a new one for a new store."""
    stored = ledger.get("manifest")
    if stored is None:
        stored = ledger.put_if_absent("manifest", asdict(Manifest(FORMAT, embedder.profile())))
    if stored["format"] > FORMAT:
        raise StoreError(
            f"The store at {ledger.table.connection.name} has format {stored['format']}, and this version "
            f"of Souvenir reads up to {FORMAT}. Upgrade langgraph-souvenir. Nothing was changed."
        )
    return Manifest(**{**stored, "embedder": Profile(**stored["embedder"])})
