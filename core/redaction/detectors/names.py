"""What the name of a variable, field or option says of its value."""

import re
from enum import Enum, auto
from functools import lru_cache

from langgraph_souvenir.core.redaction.detectors import vendors
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS


class Holds(Enum):
    PASSWORD = auto()  # Anything a person might choose, even a plain word.
    SECRET = auto()  # A key or token: anything but words.
    MAYBE = auto()  # `key`, `token`: only a value that is plainly random.
    PIN = auto()


KEYWORD = r"pass|pw|psk|mdp|secret|token|key|auth|cred|pin|cv[vc]|otp|sig|sess|cl[eé]|jeton|mnemonic|seed|pat"

_HAS_KEYWORD = re.compile(KEYWORD, re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-zé]+|[A-Z]+(?![a-z])")
_QUALIFIER = (
    r"(?:_(?:prod|production|dev|staging|test|live|old|new|value|val|str|string|b|base|hex"
    r"|plain|raw|confirm|confirmation|v))*"
)
_RULES = [
    (
        None,  # Named like a secret, but public or of no value to a thief.
        rf"(?:^|_)(?:{'|'.join(sorted(WORDS['public_kinds']))}|cursor|evaluated|socket|s|cancel\w*|issue|project)"
        r"_?(?:key|token)|(?:^|_)(?:hashed|gpio|led|boarding|render|first|second)_(?:pass\w*|pin)",
    ),
    (
        Holds.PASSWORD,
        r"(?:password|passwd|passphrase|pass_phrase|passcode|passwort|mot_?de_?passe|mnemonic|seed_phrase"
        r"|(?:^|_)(?:pass|pwd|pw|psk|mdp|pword|pswd)(?!s)|(?:require|store|key|ssh|db|root|admin|user"
        r"|bind|smtp)"
        r"(?:pass|pwd?)|masterauth|pre_?shared_?key)s?",
    ),
    (Holds.PIN, r"(?:^|_)(?:pin|pin_?code|pin_number|cvv|cvc|otp|otp_code)"),
    (
        Holds.SECRET,
        r"(?:secret|credentials?|(?:^|_)creds|cl[eé]_(?:api|secr[eè]te)|(?:api|access|secret|private|signing"
        r"|encryption|master|licen[cs]e|auth|client|account|subscription|app|application|admin|service"
        r"|role|hmac"
        r"|jwt|aes|consumer|deploy|write|ingest|webhook)_?keys?(?:_data)?|(?:api|access|auth|bearer|refresh"
        r"|session|bot|oauth|security|secret|private|personal|admin|app|deploy|service|github|gitlab"
        r"|slack|npm"
        r"|vault|hf|gh)_?token)",
    ),
    (
        Holds.MAYBE,
        r"(?:token|(?:^|_)(?:key|auth|authorization|pat|sig|cl[eé]|jeton)|amz_signature|goog_signature"
        r"|sess(?:ion)?id)",
    ),
]
_COMPILED_RULES = [(holds, re.compile(rf"(?:{rule}){_QUALIFIER}$")) for holds, rule in _RULES]
_SECRET_INSIDE = re.compile(r"(?:^|_)(?:password|passwd|secret|api_?key|token)_")
_ABOUT_A_SECRET = re.compile(
    r"_(?:ids?|names?|hash\w*|digest|sha|md|fingerprint|file|path|url|uri|arn|ref|version|type|prefix"
    r"|salt|uuid"
    r"|policy|hint|regex|pattern|chars|alphabet|address|endpoint|etag|checksum)(?:_|$)"
)


@lru_cache(maxsize=1024)
def classify(name: str) -> Holds | None:
    if len(name) > 80 or not _HAS_KEYWORD.search(name):
        return None
    words = "_".join(_WORD.findall(name)).lower()
    for holds, rule in _COMPILED_RULES:
        if rule.search(words):
            is_setting = name.isupper() and "_" in name and words.endswith("token")
            return Holds.SECRET if holds is Holds.MAYBE and is_setting else holds
    if not _SECRET_INSIDE.search(words) or _ABOUT_A_SECRET.search(words):
        return None
    return Holds.SECRET if "passw" in words else Holds.MAYBE


@lru_cache(maxsize=1024)
def placeholder_type(name: str, holds: Holds) -> str:
    if holds in (Holds.PASSWORD, Holds.PIN):
        return holds.name
    lower = name.lower()
    generic = "TOKEN" if "token" in lower else "API_KEY" if "api" in lower else "SECRET"
    return vendors.named_in(lower) or generic
