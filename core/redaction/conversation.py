"""Redacts messages in the light of the rest of their thread.

Three things cannot be seen in one text. A word may be a password because the message before it asked for one.
A secret may be repeated later with no telling word beside it. And a value that the model made up, such as a
password for a local database, is nobody's secret.
"""

import hashlib
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import FIFOCache
from langchain_core.messages import AIMessage, BaseMessage

from langgraph_souvenir.core.messages import as_messages, is_section, role_of, text_of
from langgraph_souvenir.core.redaction.answers import SecretRequest, find_answers, requests_in
from langgraph_souvenir.core.redaction.detectors.findings import Finding, merge, outside_placeholders, replace
from langgraph_souvenir.core.redaction.redactor import Redactor
from langgraph_souvenir.core.redaction.structures import Rewriter, texts_in

MADE_UP_KEY = "souvenir_made_up"  # Digests, in a reply's `response_metadata` and in a checkpoint's metadata.

_SECRETS_KEPT = 200  # Each is looked for in every later text.
_LONGEST_AGENT_ANSWER = 120  # A longer reply to a question about passwords is an explanation.
_ROLES = ("user", "human", "assistant", "ai")
_lock = threading.Lock()


def redact_messages(
    redactor: Redactor, messages: Iterable[BaseMessage], *, after: str = ""
) -> list[BaseMessage]:
    """Return the messages as the memory keeps them: with every secret redacted, made up or not.

    Args:
        messages: Consecutive messages of one thread.
        after: The text of the message just before them, which the first may be answering.
    """
    rewriter = ConversationRewriter(redactor, ThreadSecrets(), previous=AIMessage(after) if after else None)
    return [rewriter.visit(message) for message in messages]


def possible_questions(message: BaseMessage) -> Iterator[str]:
    """Yield a request for each kind of secret that this user's message could be the answer to."""
    for secret in ("password", "PIN", "CVV", "API key", "passphrase") if role_of(message) == "user" else ():
        question = f"What is your {secret}?"
        if any(find_answers(text, requests_in(question)) for text in _spoken(message)):
            yield question


@dataclass(slots=True)
class ThreadSecrets:
    """What is known of the secrets of one thread. It lives in memory only."""

    made_up: set[str] = field(default_factory=set)  # digests of the values that the model made up
    given: set[str] = field(default_factory=set)  # digests of secrets from outside, which overrule those
    # The secrets to look for in later texts, with their types. Readers hold no lock, so it is only replaced.
    seen: dict[str, str] = field(default_factory=dict, repr=False)

    def note_secret(self, value: str, type: str) -> None:
        if value not in self.seen and is_distinctive(value):
            with _lock:
                self.seen = dict([*self.seen.items(), (value, type)][-_SECRETS_KEPT:])

    def note_made_up(self, holder: Mapping[str, Any]) -> None:
        """Add the digests that a reply's or a checkpoint's metadata lists."""
        if isinstance(digests := holder.get(MADE_UP_KEY), list):
            self.made_up.update(digest for digest in digests if isinstance(digest, str))

    def is_made_up(self, value: str) -> bool:
        if not self.made_up or value in self.seen:
            return False
        return (digest := digest_of(value)) in self.made_up and digest not in self.given


def digest_of(value: str) -> str:
    return hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()[:16]


def is_distinctive(value: str) -> bool:
    """Tell whether a value is unlikely to turn up again by chance, as a word or a short number may."""
    return len(value) >= 16 or (len(value) >= 6 and not value.isalpha())


class CleanMessages:
    """Fingerprints of messages that hold no secret, so that a long thread is not read again at every step."""

    def __init__(self) -> None:
        self._known: FIFOCache[int, None] = FIFOCache(100_000)

    def __contains__(self, fingerprint: int | None) -> bool:
        return fingerprint in self._known

    def add(self, fingerprint: int) -> None:
        with _lock:
            self._known[fingerprint] = None


class ConversationRewriter(Rewriter):
    """Redacts one value, such as a list of messages or a graph's state, reading its messages in order.

    Args:
        secrets: What is known of the thread. Secrets that are found are added to it.
        previous: The message before the first one in the value.
        clean: Given for an agent's own thread, where the values that the model made up are kept.
    """

    def __init__(
        self,
        redactor: Redactor,
        secrets: ThreadSecrets,
        exempt_tools: Collection[str] = (),
        *,
        previous: BaseMessage | None = None,
        clean: CleanMessages | None = None,
    ) -> None:
        super().__init__(self._redact, exempt_tools)
        self.found: set[str] = set()  # every value that was replaced
        self._redactor, self._secrets, self._clean = redactor, secrets, clean
        self._previous = previous
        self._answers: dict[str, list[Finding]] = {}  # by text, since a state may hold copies of a message
        self._suspects = 0  # how many texts held a finding, replaced or not

    def visit(self, value: Any, name: str = "", depth: int = 0, plain: bool = False) -> Any:
        message = None if plain else as_message(value, name)
        if message is None:
            return super().visit(value, name, depth, plain)
        return self._message(value, message, name, depth)

    def expect_answer(self, answer: Any, question: str) -> None:
        """Treat the texts in `answer` as the reply to this question, wherever they occur."""
        if requests := requests_in(question):
            self._note_answers(texts_in(answer), requests)

    def _message(self, value: Any, message: BaseMessage, name: str, depth: int) -> Any:
        """Redact `value`, which is `message` in whatever form the caller gave it."""
        previous = self._previous
        if message.type == "ai" and self._clean is not None:
            self._secrets.note_made_up(message.response_metadata)
        if message.type not in ("tool", "system") and not is_section(message):
            self._previous = message
        fingerprint = None
        if self._clean is not None and value is message:
            fingerprint = _fingerprint(message, previous, self._secrets)
            if fingerprint in self._clean:
                return value
        if previous is not None:
            self._note_answers(_spoken(message), _requests_for(message, previous))
        suspects = self._suspects
        result = super().visit(value, name, depth)
        if (
            self._clean is not None
            and fingerprint is not None
            and result is value
            and suspects == self._suspects
        ):
            self._clean.add(fingerprint)
        return result

    def _note_answers(self, texts: Iterable[str], requests: list[SecretRequest]) -> None:
        for text in texts if requests else ():
            found = find_answers(text, requests)
            if found := [f for f in found if not self._redactor.allows(text[f.start : f.end])]:
                self._answers[text] = found

    def _redact(self, text: str, *, name: str = "") -> str:
        findings = self._redactor.scan(text, name=name)
        in_context = [*self._answers.get(text, ()), *self._repeats(text)]
        if not findings and not in_context:
            return text
        self._suspects += 1
        findings = [*findings, *outside_placeholders(text, in_context)]
        findings = merge([f for f in findings if not self._secrets.is_made_up(text[f.start : f.end])])
        for finding in findings:
            self.found.add(text[finding.start : finding.end])
            self._secrets.note_secret(text[finding.start : finding.end], finding.type)
        # A secret's first mention may have been followed by a bare one in the same text.
        repeats = outside_placeholders(text, self._repeats(text))
        return replace(text, merge([*findings, *repeats]))

    def _repeats(self, text: str) -> Iterator[Finding]:
        for value, type in self._secrets.seen.items():
            if value in text:
                for match in re.finditer(re.escape(value), text):
                    start, end = match.span()
                    is_part = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                    if not is_part or len(value) >= 16:
                        yield Finding(type, start, end)


def as_message(value: Any, name: str) -> BaseMessage | None:
    """Read a value as a message, if it is one in any of the forms that a graph's input may take."""
    if type(value) is str:
        is_message = name == "messages"
    elif type(value) is tuple:
        is_message = len(value) == 2 and isinstance(value[0], str) and value[0] in _ROLES
    elif type(value) is dict:
        is_message = "content" in value and (value.get("role") or value.get("type")) in (*_ROLES, "tool")
    else:
        return value if isinstance(value, BaseMessage) else None
    if is_message:
        with suppress(ValueError):
            return as_messages([value])[0]
    return None


def _spoken(message: BaseMessage) -> Sequence[str]:
    """Return the texts of a message that could be an answer."""
    blocks = [message.content] if isinstance(message.content, str) else message.content
    texts = [block if isinstance(block, str) else block.get("text") for block in blocks]
    return [text for text in texts if isinstance(text, str)]


def _requests_for(message: BaseMessage, previous: BaseMessage) -> list[SecretRequest]:
    """Return the requests for a secret that this message may be answering."""
    if role_of(message) == "tool":  # The tool may put a question to the user.
        calls = getattr(previous, "tool_calls", ())
        args = [call["args"] for call in calls if call["id"] == getattr(message, "tool_call_id", None)]
        return [request for text in texts_in(args) if text.endswith("?") for request in requests_in(text)]
    if role_of(message) == "user":
        return requests_in(text_of(previous))
    if role_of(message) == "agent" and len(text_of(message)) <= _LONGEST_AGENT_ANSWER:
        return [SecretRequest(request.kind, is_direct=False) for request in requests_in(text_of(previous))]
    return []


def _fingerprint(message: BaseMessage, previous: BaseMessage | None, secrets: ThreadSecrets) -> int | None:
    """Hash all that the message's redaction depends on. Return None if its fields cannot be hashed whole."""
    fields = vars(message)
    if fields.get("artifact") is not None or message.model_extra:  # Their repr may not show everything.
        return None
    own = [value if type(value) is str else repr(value) if value else "" for value in fields.values()]
    return hash((*own, previous and text_of(previous), *secrets.seen))
