"""What a value looks like: a word, a stand-in, a reference, a password, or a random token."""

import re
from itertools import pairwise

from langgraph_souvenir.core.redaction.detectors.view import MASK
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word

# For each letter, those that commonly follow it in English and French words.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aeijlorsuy", "c": "acehiklortuy", "d": "adeilorsuy",
    "e": "abcdefglmnpqrstuvwxy", "f": "aefilortuy", "g": "aeghilnorsu", "h": "aeiortu",
    "i": "abcdefgklmnoprstvxz", "j": "aeosu", "k": "aeis", "l": "adefilostuy", "m": "abeimopsu",
    "n": "acdefgiknopstuvy", "o": "abcdfgijklmnoprstuvwx", "p": "aehiloprstuy", "q": "u",
    "r": "acdefgiklmnorstuvy", "s": "acehiklmopstuy", "t": "acehiloprstuy", "u": "abcdefgilmnprst",
    "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "emnopst", "z": "aei",
}  # fmt: skip
_NATURAL_PAIRS = frozenset(
    pair
    for first, followers in _FOLLOWERS.items()
    for second in followers
    for pair in ((first, second), (first.upper(), second), (first.upper(), second.upper()))
) | {(first, second) for first in "0123456789" for second in "0123456789"}
_PIECE = re.compile(r"[A-Z]?[a-z]{3,}|[A-Za-z0-9]+?(?=[A-Z][a-z]{3}|[^A-Za-z0-9]|$)")

HEX = re.compile(r"(?:0x)?(?:[a-f0-9]+|[A-F0-9]+)")
UUID = re.compile(r"[a-fA-F0-9]{8}(?:-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}")
WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")

_REFERENCE = re.compile(
    r"""\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+(?:[A-Z][a-z]+)*|\$\d|\$env:.*|%\w+%|%\(?\w*\)?[sdrv]|\#\{.*
    |\{\{.*|\{%.*
    |(?!\{[A-Za-z]+\d{2,}!?\}$|\{\w+!\}$).*\{[A-Za-z_][\w.\[\]'"()!]+\}.*
    |\{\w?\}|<[^<>]*>|<[A-Za-z_-]+|\[[\w\ .-]*\]|\([\w\ -]*\)
    |@[\w.]+@|__\w+__|:[a-z_]+
    |(?:env|vault|ssm|file|arn|secrets?|keyring|ref\+\w+):.*|(?:os|process|import\.meta)\.env.*|ENC[\[(].*
    |![A-Za-z]+|\$(?:2[aby]|argon2\w*|[156y]|apr1|pbkdf2[\w-]*|scrypt)\$.*|(?:pbkdf2|scrypt)[\w:]*\$.*""",
    re.VERBOSE,
)
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)*_[A-Z]+")
_WORDS_OF_A_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"(?:\w*(?:passw(?:or)?d|passphrase|pass|pwd?|secret|token|cred(?:ential)?)|(?:api)?key|auth)s?"
)
_STAND_IN = re.compile(
    r"""(?<![a-z])(?:your|votre|insert|replace|enter|paste|put)[-_\ ]|[-_\ ](?:here|ici)$|\*{3}|•{3}|\.{3}|…
    |(?<![a-z0-9])x{4,}(?![a-z0-9])|x{8}|^(?:your|votre)[a-z]+$|^(?:ssh|ecdsa)-|placeholder|redacted
    |change[-_]?me$
    |^(?:(?:my|the|a|an|some|new|old|test|fake|dummy|example|sample|api|access|auth|client|user|db|aws
        |secret)[-_\ ]?)+
      (?:password|passwd|pass|key|token|secret)$""",
    re.VERBOSE,
)
_LONG_HEX = re.compile("[a-f0-9]{24}")
_MASKED = re.compile("x{8}|placeholder|redacted")
_FILLER = re.compile(r"x{10}|X{10}|0{20}|(?i:your[-_]|[-_]here$)")
_THREE_DIGITS = re.compile(r"(?:\D*+\d){3}")
_SYMBOL = re.compile(r"[!@#$%^&*+=?~€£§]")
_LOCATION = re.compile(
    r"[a-z][a-z0-9+.-]*://.*|(?:~|\.{1,2})/[\w./-]*|/[a-z_.][a-z0-9_.-]*(?:/[\w.@-]*)+|[A-Z]:\\.*"
    r"|[\w./-]+\.(?:txt|json|ya?ml|toml|env|pem|key|py|[jt]sx?|md|pdf|docx?|xlsx?|csv|kdbx|cfg|conf|ini"
    r"|sh|php"
    r"|html|zip|log|jpe?g|png|go|rs|java|com|org|net|io|fr|dev)(?:[:/][\w/:.-]*)?"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"
)
_TECHNICAL = re.compile(
    r"""(?i:(?:sha|md|aes|rsa|utf|base|argon|pbkdf|wpa|tls|ssl|ipv|oauth|fido|x|iso|rfc|nist|pkcs|ed|hs|rs|win
      |windows|ios|python|ubuntu|office|[om]|auth|ec|s|k|log|ntlmv|sp|cve|soc|gpio|py
      |issue|pr|bug|ticket|order|case|build|release|sprint|version|port|room|firefox|chrome|safari|android|iphone
      |float|u?int|macbook|pixel|java|node|debian|rhel|postgres|mysql)[-_\#]?\d[\d.-]*
      (?:[a-z]{1,2}|-[a-z]+\d*)?|(?:aes|x?chacha|sha|rsa|pbkdf|argon|[bs]crypt|hmac|tls|wpa)[_-]?\d[\w-]*
      |0x[a-f0-9]+
      |[a-z0-9]+-(?:sha|md)-?\d+|1password|2fa|v?\d+(?:\.\d+)+[\w.+-]*|v\d+
      |\d+(?:st|nd|rd|th|er|eme|e|[ap]m|h\d*|[kmg]b?|ms|s|x|%|\+|min|d|bits?|chars?)|\d+(?:-\d+)?(?:-[a-z]+)+)
    |[$€£]\d[\d,.]*(?:[kKM]|/[a-z]+)?|\+\d{7,15}|[A-Z]{2,10}-\d{1,6}|\#\d+|\d{1,4}(?:[-/:]\d{1,2}){1,2}(?:[-/]\d{2,4})?(?:T[\d:.]+Z?)?""",
    re.VERBOSE,
)
_PRODUCT_NAME = re.compile(
    r"[a-z]?[A-Z][A-Za-z]*(?:\d{1,2}|365)(?:[A-Z][a-z]+)*|[a-z_-]+\d(?:[a-z_-]*)|[A-Z\d_-]+"
    r"|[\w.-]*[/_]\w*[/_].*"
)
_SYNTAX = re.compile(r"^(?:--|\*\*|[)}\]]|\*[a-z]+\*$|@[a-z_.]+\(?$|r?[\"'])|`|\(\?|\[[a0A]-[z9Z]|\[\^")
_CODE = re.compile(
    r"@?[A-Za-z_$][\w$]*(?:(?:\.|->|::|\?\.)[A-Za-z_]\w*)*(?:[(\[](?:[\w.:]*[)\]]|[\w.]*,?$|[\w.]+[=(\[]"
    r"|[\"'(\[{*]).*)"
)
_DOTTED_NAME = re.compile(r"[A-Za-z_$]\w*(?:(?:\.|->|::|\?\.)[A-Za-z_]+\d?)+!?")


def is_stand_in(value: str) -> bool:
    """Tell whether the value only marks where a secret goes, or says where to find it."""
    lower = value.lower()
    return (
        MASK in value
        or lower in WORDS["stand_ins"]
        or (len(set(lower)) == 1 and not lower.isdigit())
        or bool(not value.isalnum() and _REFERENCE.fullmatch(value) and not _is_braced_secret(value))
        or ("_" in value and _is_a_constant(value))
        or bool(_STAND_IN.search(lower) if lower.isalpha() or not lower.isalnum() else _MASKED.search(lower))
    )


def is_named_like_a_secret(identifier: str) -> bool:
    """Tell whether code could name a secret so: `db_password`, but not `Secret_garden4` or `monkey`."""
    words = _WORDS_OF_A_NAME.findall(identifier)
    breaks_conventions = "_" in identifier and identifier[0].isupper() and not identifier.isupper()
    return not breaks_conventions and any(_SECRET_WORD.fullmatch(word.lower()) for word in words)


def _is_a_constant(value: str) -> bool:
    """Tell whether this names an environment variable or a setting, like `DB_PASSWORD` or `NOT_SET`."""
    return bool(_CONSTANT.fullmatch(value)) and (
        is_named_like_a_secret(value) or any(map(is_ordinary_word, value.lower().split("_")))
    )


def is_masked(key: str) -> bool:
    """Tell whether a key in a vendor's format is an illustration, like `ghp_xxxxxxxx`, or a plain name."""
    if _FILLER.search(key):
        return True
    if _THREE_DIGITS.match(key):
        return False
    pieces = _PIECE.findall(key[:200])
    is_words = len(pieces) > 3 and max(map(len, pieces)) < 15
    return is_words and naturalness(key) > 0.85


def is_location(value: str) -> bool:
    """Tell whether the value is a URL, a path, a file name or an e-mail address."""
    return not value.isalnum() and bool(_LOCATION.fullmatch(value))


def is_code(value: str) -> bool:
    """Tell whether the value is an expression, such as `self.token` or `getpass()`."""
    if value.isalnum() or not (_CODE.fullmatch(value) or _DOTTED_NAME.fullmatch(value)):
        return False
    return value.endswith(("(", "[", "()")) or not is_random(value)


def naturalness(token: str) -> float:
    """Return the share of character pairs that could be part of a word or number: about 0.3 if random."""
    pieces = _PIECE.findall(token[:200])
    joined = " ".join(pieces)
    total = len(joined) + 1 - 2 * len(pieces)
    return sum(map(_NATURAL_PAIRS.__contains__, pairwise(joined))) / total if pieces and total else 1.0


def is_random(token: str) -> bool:
    """Tell whether the token was drawn by a machine."""
    if len(token) < 12 or len(set(token)) < 7:
        return False
    if HEX.fullmatch(token) or UUID.match(token):
        return not token.isdigit()
    return naturalness(token) < 0.62 or bool(_LONG_HEX.search(token))


def is_token(value: str) -> bool:
    """Tell whether a value in a protocol's place for a token is one, and not words or a reference."""
    sample = value[:200]
    if len(value) < 3 or is_stand_in(sample):
        return False
    is_words = WORD.fullmatch(value.replace("_", "-")) or is_code(sample)
    return is_random(value) or not (is_words or is_location(sample))


def password_strength(token: str) -> int:
    """Return 0 for no password, 1 for what may be one if announced, 2 for what can hardly be else."""
    if not 4 <= len(token) <= 128 or token.isdigit():
        return 0
    if WORD.fullmatch(token):
        return int(token.isascii() and token.isalpha() and len(token) > 7 and naturalness(token) < 0.5)
    if _TECHNICAL.fullmatch(token) or is_stand_in(token) or is_location(token) or is_code(token):
        return 0
    if token.isalnum():
        return 1 if len(token) < 7 or _PRODUCT_NAME.fullmatch(token) else 2
    letters, digits = any(map(str.isalpha, token)), any(map(str.isdigit, token))
    symbols = bool(_SYMBOL.search(token))
    if _SYNTAX.search(token) or not (letters or (digits and symbols)) or not (digits or symbols):
        return 0
    if len(token) < 7 or not digits:
        return 1
    return 1 if not symbols and _PRODUCT_NAME.fullmatch(token) else 2


def _is_braced_secret(value: str) -> bool:
    """Tell whether a value with braces is a generated password. A template's names would be words."""
    return (
        not value.startswith(("${", "$(", "{{", "$2", "$a", "$6", "ENC"))
        and "{" in value
        and is_random(value)
    )


def is_technical(token: str) -> bool:
    """Tell whether a token is a version, date, measure, ticket or standard's name, such as `sha256`."""
    return bool(_TECHNICAL.fullmatch(token))
