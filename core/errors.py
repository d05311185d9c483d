"""The errors that callers may want to tell apart. Bad arguments raise ValueError or TypeError."""


class SouvenirError(Exception):
    """The base of Souvenir's own errors. The message names the cause and never quotes a memory.

    It is raised itself when the embedder is unusable, or the inspector cannot use its port.
    """


class StoreError(SouvenirError):
    """The store cannot be opened, read or written. A failed `observe`, import or erasure is safe to repeat.

    Example:
        try:
            hits = memory.recall(question, user_id="ann")
        except StoreError:
            hits = []
    """


class StoreLockedError(StoreError):
    """Another process holds the folder."""


class StalePreviewError(SouvenirError):
    """An erasure would not remove exactly what its preview showed, so nothing was erased.

    Example:
        try:
            memory.forget(ids, user_id="ann", expect=preview.token)
        except StalePreviewError:
            preview = memory.preview_forget(ids, user_id="ann")  # show it, and ask again
    """


class RedactionError(SouvenirError):
    """A text could not be scanned for secrets, so it was not stored, embedded or sent anywhere."""


def cause_of(error: BaseException) -> str:
    """Describe an error for a log: our own by its message, others by type, as they may quote a memory."""
    return str(error) if isinstance(error, SouvenirError) else type(error).__name__
