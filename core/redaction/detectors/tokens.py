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

_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/_-]{15,}+={0,2}")
_CUES = re.compile(
    r"""(?<![a-z])(?:
      (?P<harmless>(?:public|pub|publishable|site|host|ssh|gpg|pgp|cache|idempotency|primary|partition|sort
      |object
        |foreign|dedup\w{0,9}|routing|row|s3|page|next|continuation|sync|pagination
        |resume)[ _-]?(?:page)?(?:key|token)s?
        |cl[eé]\ (?:publique|primaire|de\ cache|d'idempotence)|jeton\ de\ (?:page|pagination)
        |[a-z]{0,20}(?:hash|cursor|checksum|digest)(?:es|s)?|sha-?\d*(?:sum)?|md5(?:sum)?|blake\w{0,4}|h1
        |integrity
        |commits?|rev|revision|etag|nonce|salt|fingerprint|thumbprint|empreinte|signature|[ug]?uids?|ids?|sid
        |identifiant|identifier|curseur|after|before|marker|offset|next|trace\w{0,6}|request|order|commande
        |ref
        |reference|tracking|transaction|txn?|address|adresse|wallet|(?<!rand[ ]-)base64|b64|encoded|"(?:x|y
        |n|kid|x5[ct])"|arn|cert|certificate
        |ssh-(?:rsa|ed25519|dss)|nistp\d{3}|build|version|image|container|file|folder|document|doc|sheet|video
        |playlist|slug|name|serial|challenge|state|verification|pin-sha256|dkim1|cid|job|run|session)
      |(?P<secret>[a-z]{0,12}(?:api[ _-]?key|token|secret)s?|credentials?|creds|cl[eé]s?|clef|jeton|bearer
      |pat|auth|openssl\ rand)
      |(?P<key>keys?)
    )(?![a-z])""",
    re.VERBOSE,
)
_CAMEL_ID = re.compile(r"[a-z](?:Ids?|ID|Sid|Ref|Key|Token|Signature)\W{1,6}$")
_MOVES_ON = re.compile(
    r"""["'],\ ?["']|[.;]\ (?!it's|it\ is|here|c'est|l[ae]\ voici|new|the\ new)|^[_-]?[a-z]|\w[=:]\S+\s
    |\b(?:in|at|by|from|since|of|on|for|under|dans|depuis|pour|sur|de|du|see|voir)[\s"'`]*$""",
    re.VERBOSE,
)
_NAMED_AFTER = re.compile(
    r"""["'`]?,? (?:\w{1,6} )?\(?(?:is|as|was|est|c'est|comme) (?:[\w']{1,14} ){0,4}?(?:api key|token|secret|cl[eé]"""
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
    if not shapes.is_random(match[0]):
        return []
    start = match.start()
    in_url = "://" in view.text[max(run_start, start - 300) : start + 1] and view.text[start - 1] not in "\"'"
    type = _classify(view, match, in_url)
    while start > max(run_start, match.start() - 2) and view.text[start - 1] in "+/_-":
        start -= 1
    return [Finding(type, start, match.end())] if type else []


def _classify(view: View, match: re.Match[str], in_url: bool) -> str | None:
    token, (start, end), text = match[0], match.span(), view.text
    lead = text[max(0, start - _CONTEXT) : start].rstrip("+/_-")
    if in_url or _PART_OF_A_NAME.search(lead[-2:]) or _FILE_OR_HOST.match(text, end) or _is_path(token):
        return None
    if _PUBLIC_PREFIX.match(token) or _is_line_of_a_block(text, lead, match):
        return None
    context = view.before(start, _CONTEXT)
    if (
        (own := _CUES.match(view.lower, start, end))
        and own.lastgroup == "harmless"
        and token[len(own[0]) :][:1] in "-_"
    ):
        return None  # As in `nonce-...`.
    if "arn:" in context.rpartition(" ")[2]:
        return None
    context = context.rstrip(" \n`\"'").rpartition("\n")[2].rpartition(MASK)[2]
    cue = None
    for cue in _CUES.finditer(context):  # noqa: B007 - the last one counts
        pass
    if cue and cue.lastgroup != "harmless":
        between, vendor = context[cue.end() :], vendors.named_in(context)
        is_owned = vendor or re.search(
            r"\b(?:my|our|new|the|this|private|access|secret|license|admin) $", context[: cue.start()]
        )
        if (
            (cue.lastgroup == "secret" or is_owned)
            and not _MOVES_ON.search(between)
            and not _CAMEL_ID.search(lead)
        ):
            return vendor or "SECRET"
    is_offered = context.endswith(("login", "routing key")) or (
        not cue and context.endswith((":", "=", ",", "("))
    )
    if is_offered and len(token) >= 32 and (vendor := vendors.named_in(context[-32:])):
        return vendor
    if _NAMED_AFTER.match(view.lower, end):
        return vendors.named_in(view.lower[end : end + 60]) or "SECRET"
    if (cue and cue.lastgroup == "harmless" and len(context) - cue.end() < 30) or _CAMEL_ID.search(lead):
        return None
    return "SECRET" if _stands_alone(token) else None


def _stands_alone(token: str) -> bool:
    """Whether a token is a secret by its looks alone. Hex and one-case tokens are too often ids."""
    if len(token) not in _BARE_LENGTHS or _OBJECT_ID.match(token) or shapes.UUID.search(token):
        return False
    if "abcdefghijklmnopqrstuvwxyz" in token.lower():  # An alphabet.
        return False
    capitals, small = sum(map(str.isupper, token)), sum(map(str.islower, token))
    if min(capitals, small) < len(token) / 8 or not (len(token) >= 32 or any(map(str.isdigit, token))):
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
