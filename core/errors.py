"""The errors that callers may want to tell apart. Bad arguments raise ValueError or TypeError."""


class SouvenirError(Exception):
    """The base of Souvenir's own errors. The message names the cause and never quotes a memory."""


class StoreError(SouvenirError):
    """The store cannot be opened, read or written."""


class StoreLockedError(StoreError):
    """Another process holds the folder."""


class RedactionError(SouvenirError):
    """A text could not be scanned, so it must go nowhere."""
