"""What a store says about itself: its format, its embedder and where its records are."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import formats
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.embedding.embedder import Embedder, Profile

RECORDS = "souvenir-records"
ITEMS = "souvenir-items"
REEMBEDDING = "reembedding"  # names a re-embedding's planned manifest, and its lease


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    embedder: Profile
    collection: str = RECORDS
    restoring: str = ""  # the fingerprint of a backup that is not wholly restored yet

    @classmethod
    def of(cls, stored: Any, store: str) -> "Manifest":
        formats.refuse_newer(stored["format"], store)
        return cls(**{**stored, "embedder": Profile(**stored["embedder"])})

    @classmethod
    def read(cls, metadata: MetadataStore) -> "Manifest | None":
        stored = metadata.get("manifest")
        return stored and cls.of(stored, metadata.table.connection.name)

    def write(self, metadata: MetadataStore) -> None:
        metadata.put("manifest", asdict(self))

    def named(self, collection: str) -> str:
        """Return the current name of `RECORDS` or `ITEMS`. Each re-embedding gives both a new suffix."""
        return collection + self.collection.removeprefix(RECORDS)

    def check_whole(self, store: str) -> None:
        if self.restoring:
            raise StoreError(f"The store at {store} is only partly restored. Run `souvenir restore` again.")

    def check(self, embedder: Embedder, store: str) -> None:
        """Refuse an embedder that gives other vectors. One that nobody chose becomes the store's own."""
        embedder.adopt(self.embedder)
        if not embedder.matches(self.embedder):
            raise StoreError(
                f"The store at {store} was built with the embedder {self.embedder.name}, and "
                f"{embedder.name} gives other vectors. Open it with the first, or convert it with "
                "`souvenir reembed`. Nothing was changed."
            )


def drop_copies(metadata: MetadataStore, *, but: Manifest | None = None) -> None:
    """Drop the collections that a re-embedding has left. The caller holds the lease `REEMBEDDING`."""
    connection = metadata.table.connection
    kept = {each.named(kind) for each in (Manifest.read(metadata), but) if each for kind in (RECORDS, ITEMS)}
    for name in connection.collections():
        if re.fullmatch(f"({RECORDS}|{ITEMS})(-[0-9a-f]{{8}})?", name) and name not in kept:
            connection.drop(name)
    if but is None:
        metadata.remove(REEMBEDDING)


def open_manifest(metadata: MetadataStore, embedder: Embedder) -> Manifest:
    """Read and check the store's manifest. A new store gets one for this embedder."""
    store, manifest = metadata.table.connection.name, Manifest.read(metadata)
    if manifest is None:
        new = asdict(Manifest(formats.FORMAT, embedder.profile()))
        manifest = Manifest.of(metadata.put_if_absent("manifest", new), store)
    manifest.check_whole(store)
    manifest.check(embedder, store)
    return manifest
