"""What an erasure would do, for a person to read before they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from langgraph_souvenir.core.errors import StalePreviewError
from langgraph_souvenir.core.records import Record, digest


class Edit(NamedTuple):
    """A record that stays, but loses some of its words or metadata, and gets a new id."""

    before: Record
    after: Record


@dataclass(frozen=True, slots=True)
class ErasurePreview:
    """What an erasure would remove: the result of `Memory.preview_forget`.

    Attributes:
        erased: The records that would go whole, oldest first.
        edited: The records that would lose a part, oldest first, each as `before` and `after`.

    Example:
        >>> fact = memory.remember("I live in Lyon.", user_id="ann")
        >>> preview = memory.preview_forget(user_id="ann")
        >>> len(preview.erased), len(preview.edited)
        (1, 0)
    """

    erased: tuple[Record, ...] = ()
    edited: tuple[Edit, ...] = ()

    @property
    def token(self) -> str:
        """A digest of exactly these changes. Pass it to the erasure as `expect`."""
        edits = ((old.id, new.text, sorted(new.metadata.items())) for old, new in self.edited)
        return digest(sorted(record.id for record in self.erased), sorted(edits))

    @classmethod
    def joined(cls, parts: Sequence["ErasurePreview"]) -> "ErasurePreview":
        return cls(tuple(r for part in parts for r in part.erased), tuple(e for p in parts for e in p.edited))

    def check(self, token: str) -> None:
        """Raise `StalePreviewError` unless the token is this preview's."""
        if token != self.token:
            raise StalePreviewError(
                "The erasure would differ from its preview, so nothing was erased. Preview it again."
            )
