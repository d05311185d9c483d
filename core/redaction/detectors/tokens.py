"""Random tokens with no known format. The nearest telling word decides whether one is a key or an id."""

import base64
import binascii
import re
import string
from collections.abc import Iterator
from functools import lru_cache, partial

from langgraph_souvenir.core.redaction.detectors import shapes, vendors
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS
from langgraph_souvenir.core.text.terms import fold

_BARE_LENGTHS = range(24, 161)  # Shorter ones are mostly ids, and longer ones encoded data.
_LINE_LENGTHS = range(58, 81)  # Of wrapped base64.
_LONGEST = 4096  # With a telling word. Session and refresh tokens run to a few thousand characters.
_CONTEXT = 80

_KINDS = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)
_TOKEN = re.compile(
    r"(?:\b[A-Z]{2,4}\.(?=[\w-]{32}))?[A-Za-z0-9][A-Za-z0-9+/_-]{15,}+(?:\.[A-Za-z0-9_-]{16,}+)*+={0,2}"
)
_WORD = re.compile(r"(?<![a-zà-ÿ0-9])2?[a-zà-ÿ]++\d{0,5}+(?![a-z0-9])")
_NOUN = re.compile(
    r"(.*?)(?:(?P<harmless>hash|cursor|checksum|digest)|(?P<key>key)|(?P<secret>token|secret))e?s?\d?"
)
_OWNED = frozenset(
    {"my", "our", "new", "the", "this", "private", "access", "secret", "license", "admin", "api"}
)
# Vendors say in a key's prefix what it is, so this also finds formats that `vendors.toml` has not heard of.
_KEY_PREFIX = re.compile(
    r"""(?:[sar]k|key|api|tok|token|secret|pat)[_-](?:[a-z]{2,8}[_-])?[A-Za-z0-9]{22,}
    |(?!cs_|pub)[a-z0-9]{2,12}[_-](?:sk|pat|apikey|secret|live)[_-](?:[a-z]{2,8}[_-])?[A-Za-z0-9]{20,}
    |[a-z]{2,12}_(?:prod|test|dev)_(?<!cs_test_)(?![a-f0-9]+$)[A-Za-z0-9]{20,}""",
    re.VERBOSE,
)
_AFTER_ITS_ID = re.compile(  # Clients take an account's id, then its secret.
    r"""AC[a-f0-9]{32}["']?(?:,\ ?["']|:)$
    |(?:Client|Auth|Credentials?)\((?i:\w{0,20}(?:sid|(?:client|app|account|key)_?id|key)),\ ?["']$""",
    re.VERBOSE,
)
_REMARK = re.compile(r"""["'`),;]{0,3} {1,8}(?:(?:#|//) ?|\()([\w .-]{3,30})(?:\)|\r?\n|$)""")
_CAMEL_ID = re.compile(
    r"[a-z](?:Ids?|ID|Sid|Ref|Key|Token|Signature|Version|Marker|Nonce)[^\w\s]\W{0,5}$| key=\W$"
)
_MOVES_ON = re.compile(
    r"""["'],\ ?["']|[.;]\ (?!it's|it\ is|here|c'est|l[ae]\ voici|new|the\ new)|^[_-]?[a-z]|\w[=:]\S+\s
    |\b(?:in|at|by|from|since|of|on|for|under|dans|depuis|pour|sur|de|du|see|voir)[\s"'`]*$""",
    re.VERBOSE,
)
_HANDS_OVER = re.compile(
    r"(?:^|[^\w\s]|\b(?:is|was|to|as|use|try|est|one|now|value))\s*$|^ (?:for|pour) \w+$"
)
_NAMED_AFTER = re.compile(
    r"""["'`]?,?[ ](?:(?:\w{1,6}[ ])?(?:is|as|was|an?|est|c'est|comme|into|dans)[ ]
      |<-+[ ]?|[(←—-][ ]?)(?:[\w'.]{1,14}[ ]){0,4}?
    (?P<noun>\w{0,14}[ ]?(?:key|token|secret)|cl[eé]|jeton)\b|[ ](?:to|pour)[ ](?:s')?authenti""",
    re.VERBOSE,
)
_OF_SOMETHING = re.compile(
    r"(key|token|secret|cl[eé]|jeton) (?:for|of|to|d[eu]|pour) [\w' -]{1,40}(?::| is)$"
)
_LOOKED_UP = re.compile(r".{0,30}(?:not found|exists?|cache|redis|bucket|table|index)")
_VENDOR_CALL = re.compile(r"""(?:login| -[tk]|\((?:["'][^"']{1,60}["'], ?)?)$""")
_OBJECT_ID = re.compile(
    r"""(?:call|toolu|srvtoolu|mcptoolu|tooluse|msg|msgbatch|chatcmpl|cmpl|resp|req|run|asst|thread|file
    |batch|fc|rs|vs
    |org|proj|user|usr|cus|pi|ch|sub|in|evt|price|prod|acct|cs|pm|seti|txn|re|po|tr|si|pk|phc|dpl|prj|team
    |ftjob|step
    |sha\d+|lc|order|ord|inv|id|sess)[_-]|(?:UC[\w-]{22}$|Qm|bafy|AAAA|MII|MFkw|age1|bc1|iVBOR|/9j/|R0lG
    |JVBER|UEsD)
    |[a-z]{2,12}[_-][A-Za-z0-9]{1,28}$|[13][a-km-zA-HJ-NP-Z1-9]{32,33}$""",
    re.VERBOSE,
)
_PUBLIC_PREFIX = re.compile(r"pk_|phc_|sha\d+-|call_|toolu_|req_|msg_|AAAA[BCE]|MII|AC[a-f0-9]{32}")
_PART_OF_A_NAME = re.compile(r"[^\s\"'`=:(\[{,;>*|«]\Z|[\w)\]][.$]\Z")
_FILE_OR_HOST = re.compile(r"\.[A-Za-z]\w{0,7}\b|[@$%]")
_ENCODED_LINE = re.compile(r"""(?:(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{40,}+)|-----)[\s"',\\b+]{1,30}[+/_-]*$""")
_NEXT_ENCODED_LINE = re.compile(
    r"""["',\\ ]{0,4}\n[\s"'b]{0,30}(?:[A-Za-z0-9+/]{40}|[A-Za-z0-9+/]*=|-----END)"""
)


def find(view: TextView) -> Iterator[Finding]:
    for run_start, run_end in view.long_runs:
        for match in _TOKEN.finditer(view.text, run_start, run_end):
            if len(match[0]) <= _LONGEST and not match[0].isdigit() and match.span() not in view.taken:
                read = partial(_read, view, match, run_start)
                yield from view.decide(match.start(), 300, len(match[0]) + 100, read)


def _read(view: TextView, match: re.Match[str], run_start: int) -> list[Finding]:
    if not shapes.is_random(match[0]) or _is_part_of_something_else(view, match, run_start):
        return []
    type, start = _classify(view, match), match.start()
    if type is None or shapes.is_masked(match[0]):
        return []
    while start > max(run_start, match.start() - 2) and view.text[start - 1] in "+/_-":
        start -= 1
    return [Finding(type, start, match.end())]


def _classify(view: TextView, match: re.Match[str]) -> str | None:
    """Return the type of secret that a free-standing random token is, if it is one."""
    token, (start, end) = match[0], match.span()
    lead = view.text[max(0, start - _CONTEXT) : start]
    context = view.before(start, _CONTEXT).rstrip(" \n`\"'+/_-").rpartition("\n")[2].rpartition(MASK)[2]
    if len(token) == 42 and token.startswith("0x"):  # A wallet's address.
        return None
    if _AFTER_ITS_ID.search(lead) or "openssl rand" in context:
        return "SECRET"
    if _CAMEL_ID.search(lead[-16:]):
        return None
    kind, between = _nearest_cue(context)
    vendor = vendors.named_in(context)
    # Hashes and UUIDs are everywhere, so one must be handed over, not merely be near.
    is_common = bool(shapes.UUID.fullmatch(token) or (len(token) in (40, 64) and shapes.HEX.fullmatch(token)))
    is_key = kind == "secret" or (kind == "key" and (vendor or not is_common))
    if is_key and not vendor and context.endswith(("key", "key is")) and _LOOKED_UP.match(view.lower, end):
        return None
    if is_key and not _MOVES_ON.search(between) and (not is_common or _HANDS_OVER.search(between)):
        return vendor or "SECRET"
    if kind == "label" or (kind == "harmless" and len(between) < 30):
        return None
    is_beside = context.endswith((":", "=")) and vendors.named_in(context[-16:])
    if vendor and len(token) >= 32 and (is_beside or _VENDOR_CALL.search(context)):
        return vendor
    if (after := _NAMED_AFTER.match(view.lower, end)) and _nearest_cue(after["noun"] or "")[0] != "harmless":
        return vendors.named_in(view.lower[end : end + 60]) or "SECRET"
    if len(token) >= 32 and not is_common and (vendor := _vendor_in_remark(view, end)):
        return vendor
    return "SECRET" if _KEY_PREFIX.fullmatch(token) or _stands_alone(token) else None


def _vendor_in_remark(view: TextView, end: int) -> str | None:
    """Return the vendor that a comment after the token names: `"..."  # datadog`."""
    remark = _REMARK.match(view.lower, end)
    if remark is None or _nearest_cue(remark[1])[0] in ("harmless", "label"):
        return None
    return vendors.named_in(remark[1])


def _nearest_cue(context: str) -> tuple[str | None, str]:
    """Return what the last telling word says of a token, and the text that follows that word."""
    words = _WORD.findall(context)
    for index in reversed(range(len(words))):
        word, previous = words[index], words[index - 1] if index else ""
        kind = _kind_of(word)
        if kind is None or (kind == "label" and words[index + 1 :] not in ([], ["is"])):
            continue
        if kind == "label" and (owner := _OF_SOMETHING.search(context)):  # "The key of the account: ..."
            return _nearest_cue(context[: owner.end(1)])
        if kind in ("key", "secret") and previous in WORDS["public_kinds"]:
            kind = "harmless"
        elif kind == "key" and previous == "primary":  # A row's, or a cloud account's: its looks must tell.
            kind = None
        elif kind == "key" and previous in _OWNED:
            kind = "secret"
        return kind, context[context.rindex(word) + len(word) :]
    return None, ""


@lru_cache(maxsize=1024)
def _kind_of(word: str) -> str | None:
    forms = fold(word), word.rstrip("0123456789")
    for kind, name in (("harmless", "harmless_tokens"), ("label", "labels"), ("secret", "secret_tokens")):
        if not WORDS[name].isdisjoint(forms):
            return kind
    if noun := _NOUN.fullmatch(word):
        return (
            "harmless"
            if noun[1] in WORDS["public_kinds"]
            else "secret"
            if noun[1] == "api"
            else noun.lastgroup
        )
    return None


def _is_part_of_something_else(view: TextView, match: re.Match[str], run_start: int) -> bool:
    """Tell whether the token is in a URL, a path, a file name, a public key or a block of encoded data."""
    token, (start, end), text = match[0], match.span(), view.text
    lead = text[max(0, start - _CONTEXT) : start].rstrip("+/_-")
    run = text[max(run_start, start - 300) : start + 1]
    if ("://" in run or "arn:" in run) and text[start - 1] not in "\"'":
        return True
    prefix = token.replace("_", "-").partition("-")[0].lower()  # As in `nonce-...`.
    return bool(
        (len(prefix) < 16 and _kind_of(prefix) == "harmless")
        or _PART_OF_A_NAME.search(lead[-2:])
        or _FILE_OR_HOST.match(text, end)
        or _PUBLIC_PREFIX.match(token)
        or _is_path(token)
        or _is_line_of_a_block(text, lead, match)
    )


def _stands_alone(token: str) -> bool:
    """Tell whether a token is a secret by its looks alone. Hex ones are too often hashes and ids."""
    if len(token) not in _BARE_LENGTHS or _OBJECT_ID.match(token) or shapes.UUID.search(token):
        return False
    if "abcdefghijklmnopqrstuvwxyz" in token.lower():  # An alphabet.
        return False
    kinds = token.translate(_KINDS)
    capitals, small, has_digits = kinds.count("A"), kinds.count("a"), "0" in kinds
    is_mixed = min(capitals, small) >= len(token) / 8 and (has_digits or len(token) >= 32)
    is_long_base36 = len(token) >= 40 and has_digits and token.isalnum() and not shapes.HEX.fullmatch(token)
    if not is_mixed and not is_long_base36:
        return False
    return shapes.naturalness(token) < 0.55 and not _encodes_text(token)


def _encodes_text(token: str) -> bool:
    """Tell whether the token is readable text in base64, as cursors are. Keys are random bytes."""
    try:
        decoded = base64.urlsafe_b64decode(token[:24])
    except binascii.Error:
        return False
    return decoded.isascii() and bool(re.search(rb"[a-z]{3}.*[ :{\"_]|[ :{\"_].*[a-z]{3}", decoded))


def _is_path(token: str) -> bool:
    parts = token.split("/")
    return len(parts) > 1 and any(
        len(p) > 2 and p.islower() and shapes.naturalness(p) > 0.9 for p in parts[:2]
    )


def _is_line_of_a_block(text: str, lead: str, match: re.Match[str]) -> bool:
    """Tell whether the token is a line of a certificate or of other wrapped base64."""
    is_full_line = len(match[0]) in _LINE_LENGTHS and bool(_NEXT_ENCODED_LINE.match(text, match.end()))
    if is_full_line or "\n" not in lead[-30:]:
        return is_full_line
    above = _ENCODED_LINE.search(text, max(0, match.start() - 200), match.start())
    # After a line of any other length, this is the next key of a list.
    return above is not None and (not above[1] or len(above[1]) in _LINE_LENGTHS or len(above[1]) > 160)
