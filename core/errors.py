"""The errors that callers may want to tell apart. Bad arguments raise ValueError or TypeError."""


class SouvenirError(Exception):
    """The base of Souvenir's own errors. The message names the cause and never quotes a memory."""


class StoreError(SouvenirError):
    """The store cannot be opened, read or written."""


class StoreLockedError(StoreError):
    """Another process holds the folder."""


class StalePreviewError(SouvenirError):
    """An erasure would not remove exactly what its preview showed, so nothing was erased."""


class RedactionError(SouvenirError):
    """A text could not be scanned, so it must go nowhere."""


def cause_of(error: BaseException) -> str:
    """What may be logged of an error. Only its type, unless it is ours: others may quote a memory."""
    return str(error) if isinstance(error, SouvenirError) else type(error).__name__
