"""Random tokens with no known format. The nearest telling word decides whether one is a key or an id."""

import base64
import binascii
import re
from collections.abc import Iterator
from functools import partial

from langgraph_souvenir.core.redaction.detectors import shapes, vendors
from langgraph_souvenir.core.redaction.findings import Finding
from langgraph_souvenir.core.redaction.view import MASK, View

_BARE_LENGTHS = range(24, 161)  # Shorter ones are mostly ids, and longer ones encoded data.
_CONTEXT = 80

_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/_-]{15,}+(?:\.[A-Za-z0-9_-]{16,}+)*+={0,2}")
# A "harmless" word counts from a few words away; a "label" is too common for that, and must touch the token.
_CUES = re.compile(
    r"""(?<![a-z])(?:
      (?P<harmless>
        (?:public|pub|publishable|site|host|ssh|gpg|pgp|cache|idempotency|primary|partition|sort|object
        |foreign
          |dedup\w{0,9}|row|s3|page|next|continuation|sync|pagination|resume|request|websocket)
          [ _-]?(?:page)?(?:key|token)s?
        |cl[eé]\ (?:publique|primaire|de\ cache|d'idempotence)|jeton\ de\ (?:page|pagination)
        |[a-z]{0,20}(?:hash|cursor|checksum|digest)(?:es|s)?|sha-?\d*(?:sum)?|md5(?:sum)?|blake\w{0,4}|h1
        |integrity|commits?|revision|etag|nonce|salt|fingerprint|thumbprint|empreinte|signature|[ug]?uids?
        |ids?|sid|identifiant|identifier|curseur|marker|trace\w{0,6}|reference|tracking|transaction|txn?
        |address|adresse|(?<!rand[ ]-)base64|b64|encoded|cert|certificate|ssh-(?:rsa|ed25519|dss)|nistp\d{3}
        |slug|serial|challenge|dkim1|cid)
      |(?P<label>(?:rev|after|before|offset|next|page|request|order|commande|ref|wallet|build|version|image
      |job
        |container|file|folder|document|doc|sheet|video|playlist|name|state|verification|run|session|event
        |user
        |object|record|"(?:x|y|n|kid|x5[ct])")(?=[\W_]{0,6}(?:is)?$))
      |(?P<secret>[a-z]{0,12}(?:api[ _-]?key|token|secret)s?|credentials?|creds|cl[eé]s?|clef|jeton|bearer|pat
        |auth|openssl\ rand|session\ cookie|(?:2fa|mfa|t?otp)\ seed)
      |(?P<key>keys?)
    )(?![a-z])""",
    re.VERBOSE,
)
_OWNED = re.compile(r"\b(?:my|our|new|the|this|private|access|secret|license|admin) $")
_KEY_PREFIX = re.compile(r"(?:[sar]k|key|api|tok|token|secret|pat)[_-](?:[a-z]{2,8}[_-])?[A-Za-z0-9]{24,}")
_CAMEL_ID = re.compile(r"[a-z](?:Ids?|ID|Sid|Ref|Key|Token|Signature|Version|Marker|Nonce)\W{1,6}$")
_MOVES_ON = re.compile(
    r"""["'],\ ?["']|[.;]\ (?!it's|it\ is|here|c'est|l[ae]\ voici|new|the\ new)|^[_-]?[a-z]|\w[=:]\S+\s
    |\b(?:in|at|by|from|since|of|on|for|under|dans|depuis|pour|sur|de|du|see|voir)[\s"'`]*$""",
    re.VERBOSE,
)
_NAMED_AFTER = re.compile(
    r"""["'`]?,? (?:\w{1,6} )?\(?(?:is|as|was|est|c'est|comme) (?:[\w']{1,14} ){0,4}?(?:api key|token"""
    r"""|secret|cl[eé]"""
    r"""|jeton)\b"""
)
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
_ENCODED_LINE = re.compile(r"""[A-Za-z0-9+/]{40}[\s"',\\b+]{1,30}$|-----[\s"',\\b]{1,30}$""")
_NEXT_ENCODED_LINE = re.compile(
    r"""["',\\ ]{0,4}\n[\s"'b]{0,30}(?:[A-Za-z0-9+/]{40}|[A-Za-z0-9+/]*=|-----END)"""
)


def find(view: View) -> Iterator[Finding]:
    for run_start, run_end in view.long_runs:
        for match in _TOKEN.finditer(view.text, run_start, run_end):
            if len(match[0]) <= 512 and not match[0].isdigit():
                read = partial(_read, view, match, run_start)
                yield from view.decide(match.start(), 300, len(match[0]) + 100, read)


def _read(view: View, match: re.Match[str], run_start: int) -> list[Finding]:
    if not shapes.is_random(match[0]) or _is_part_of_something_else(view, match, run_start):
        return []
    type, start = _classify(view, match), match.start()
    while start > max(run_start, match.start() - 2) and view.text[start - 1] in "+/_-":
        start -= 1
    return [Finding(type, start, match.end())] if type else []


def _classify(view: View, match: re.Match[str]) -> str | None:
    """The type of secret that a free-standing random token is, if it is one."""
    token, (start, end) = match[0], match.span()
    lead = view.text[max(0, start - _CONTEXT) : start]
    context = view.before(start, _CONTEXT).rstrip(" \n`\"'+/_-").rpartition("\n")[2].rpartition(MASK)[2]
    cue = next(reversed(list(_CUES.finditer(context))), None)
    kind, between = (cue.lastgroup, context[cue.end() :]) if cue else (None, "")
    vendor = vendors.named_in(context)
    if _CAMEL_ID.search(lead[-16:]):
        return None
    is_key = kind == "secret" or (cue and kind == "key" and (vendor or _OWNED.search(context[: cue.start()])))
    if is_key and not _MOVES_ON.search(between):
        return vendor or "SECRET"
    if kind == "label" or (kind == "harmless" and len(between) < 30):
        return None
    if (
        len(token) >= 32
        and context.endswith(("login", ":", "=", ",", "("))
        and vendors.named_in(context[-32:])
    ):
        return vendor
    if _NAMED_AFTER.match(view.lower, end):
        return vendors.named_in(view.lower[end : end + 60]) or "SECRET"
    return "SECRET" if _KEY_PREFIX.fullmatch(token) or _stands_alone(token) else None


def _is_part_of_something_else(view: View, match: re.Match[str], run_start: int) -> bool:
    """A URL, a path, a file name, a public key or a block of encoded data."""
    token, (start, end), text = match[0], match.span(), view.text
    lead = text[max(0, start - _CONTEXT) : start].rstrip("+/_-")
    run = text[max(run_start, start - 300) : start + 1]
    if ("://" in run or "arn:" in run) and text[start - 1] not in "\"'":
        return True
    own_cue = _CUES.match(view.lower, start, end)  # As in `nonce-...`.
    return bool(
        (own_cue and own_cue.lastgroup == "harmless" and text.startswith(("-", "_"), own_cue.end()))
        or _PART_OF_A_NAME.search(lead[-2:])
        or _FILE_OR_HOST.match(text, end)
        or _PUBLIC_PREFIX.match(token)
        or _is_path(token)
        or _is_line_of_a_block(text, lead, match)
    )


def _stands_alone(token: str) -> bool:
    """Whether a token is a secret by its looks alone. Hex ones are too often hashes and ids."""
    if len(token) not in _BARE_LENGTHS or _OBJECT_ID.match(token) or shapes.UUID.search(token):
        return False
    if "abcdefghijklmnopqrstuvwxyz" in token.lower():  # An alphabet.
        return False
    capitals, small = sum(map(str.isupper, token)), sum(map(str.islower, token))
    has_digits = any(map(str.isdigit, token))
    is_mixed = min(capitals, small) >= len(token) / 8 and (has_digits or len(token) >= 32)
    is_long_base36 = len(token) >= 40 and has_digits and token.isalnum() and not shapes.HEX.fullmatch(token)
    if not is_mixed and not is_long_base36:
        return False
    return shapes.naturalness(token) < 0.55 and not _encodes_text(token)


def _encodes_text(token: str) -> bool:
    """Cursors and global ids are readable text in base64; keys are random bytes."""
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
    """A line of a certificate or of other wrapped base64."""
    is_full_line = len(match[0]) in range(58, 81) and bool(_NEXT_ENCODED_LINE.match(text, match.end()))
    wrapped = (
        "\n" in lead[-30:] and _ENCODED_LINE.search(lead) and re.search(r"[A-Za-z0-9+/]{48}|-----", lead)
    )
    return is_full_line or bool(wrapped)
