"""Values given to a secret's name, in env files, YAML, JSON, TOML, XML, code, query strings and options."""

import re
from collections.abc import Iterator

from langgraph_souvenir.core.redaction.detectors import names, shapes
from langgraph_souvenir.core.redaction.detectors.names import Holds
from langgraph_souvenir.core.redaction.findings import Finding
from langgraph_souvenir.core.redaction.view import MASK, View

_Q = r"""\\{0,3}["'`]"""
_LINK = rf"""(?:
    (?:{_Q})?[ \t]{{0,4}},?\s{{0,40}}+(?:-\ )?(?:{_Q})?value(?:{_Q})?[ ]?[:=]    # name: X, value: Y
  | (?:{_Q})?\]?(?:\*\*)?[ \t]{{0,40}}+
    (?::[ ]?&?(?:str|string|secretstr|final|optional\[str\])[ ]?=|[ ]?string[ ]=|:=|=>|\?=|=(?!=)|:(?!:))(?:\*\*(?=\ ))?
  | (?:{_Q})?>                                                                 # <name>Y</name>
  | {_Q},(?=[ ]?{_Q})                                                          # set("name", "Y")
  | \((?={_Q})                                                                 # setName("Y")
  | [ \t]                                                                      # --name Y
)"""
_ASSIGNMENT = re.compile(
    rf"(?:{names.KEYWORD})[\w.-]{{0,32}}+(?P<link>{_LINK})[ \t]{{0,40}}+(?=[^\s=]|\r?\n[ \t])", re.VERBOSE
)
_NAME_BACKWARDS = re.compile(r"[\w.-]*")
_QUOTED = re.compile(
    r"""(?:[bru@]|SecretStr\(|<!\[CDATA\[)?(?P<q>\\{0,3}["'`])(?P<v>(?:(?!(?P=q))(?:\\.|[^\n])){0,4096}+)(?P=q)"""
)
_ELEMENT_TEXT = re.compile(r"\s{0,40}(?:<!\[CDATA\[)?(?P<v>[^<\n]{1,4096}?)(?:\]\]>)?\s{0,40}</")
_BARE = re.compile(r"""["']?(?P<v>[^\s"`]{1,4096})""")
_NEXT_FIELD = re.compile(r"[&;,](?=[A-Za-z_][\w.-]{1,30}=|[A-Z][a-z]+ [A-Za-z ]{2,20}=)|</|\\$")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?[ ]*\r?\n[ \t]+")
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#;&"'`]|\\|[A-Za-z_]+=|-{1,2}[a-z])""")
_SPACED_SETTING = re.compile(r"(?:^|\n|\b(?:env|set|setx|export|setenv))[ \t]*$")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_-]*\d?")
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|token|key|cred|auth", re.IGNORECASE)


def find(view: View) -> Iterator[Finding]:
    if view.name and (holds := names.classify(view.name)):
        value = view.text.strip()
        if "\n" not in value and len(value) <= 4096 and _is_secret(value, holds, literal=True):
            start = view.text.index(value)
            yield Finding(names.placeholder_type(view.name, holds), start, start + len(value))
    resume = 0
    for match in _ASSIGNMENT.finditer(view.lower):
        if match.start() >= resume and (assigned := _assigned(view, match)):
            finding, resume = assigned
            if finding:
                yield finding


def _assigned(view: View, match: re.Match[str]) -> tuple[Finding | None, int] | None:
    """The secret, if the value is one, and where to look for the next name."""
    text, link, name_end = view.text, match["link"], match.start("link")
    before = text[max(0, name_end - 81) : name_end]
    name = before[len(before) - _NAME_BACKWARDS.match(before[::-1]).end() :]  # type: ignore[union-attr]
    spaced = link in (" ", "\t")
    if spaced and not name.startswith("-") and not _is_spaced_setting(name, before[: -len(name)]):
        return None
    holds = names.classify(name)
    if holds is None:
        return None
    start = match.end()
    if link.endswith(">") and link != "=>" and not link.endswith(" =>"):
        value = _ELEMENT_TEXT.match(text, start)
        if value is None:
            return None
        (start, end), literal = value.span("v"), True
    elif value := _QUOTED.match(text, start):
        (start, end), literal = value.span("v"), True
        if link.endswith((",", "(")) and not _is_setter(view, match, name, text[start:end]):
            return None
    else:
        if block := _BLOCK_SCALAR.match(text, start):
            start = block.end()
        if not (value := _BARE.match(text, start)):
            return None
        start, end = value.start("v"), _bare_end(value)
        literal = _is_bare_literal(text, name, link, start, end)
        if text[start] == "-" and spaced:
            return None
    if _is_secret(text[start:end], holds, literal=literal):
        return Finding(names.placeholder_type(name, holds), start, end), end
    return None, end if end - start > 200 and " " not in text[start:end] and "=" not in text[start:end] else start


def _is_spaced_setting(name: str, before: str) -> bool:
    """`requirepass x`, `ENV DB_PASSWORD x`. A sentence that starts with "password" is not one."""
    is_technical = "_" in name or name in ("requirepass", "masterauth", "rootpw", "bindpw", "wpa-psk")
    return is_technical and ("secret_access" in name or bool(_SPACED_SETTING.search(before[-12:])))


def _is_setter(view: View, match: re.Match[str], name: str, value: str) -> bool:
    """Lists of names look like calls, as in `("password", "email")`, so the value must not be a name."""
    return bool(shapes.password_strength(value)) or name.lower().endswith(("setpassword", "set_password"))


def _bare_end(value: re.Match[str]) -> int:
    token = value["v"]
    if following := _NEXT_FIELD.search(token):
        token = token[: following.start()]
    token = token.rstrip(",;.'")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in token:
            token = token.rstrip(closing + ",;:'")
    return value.start("v") + len(token)


def _is_bare_literal(text: str, name: str, link: str, start: int, end: int) -> bool:
    """Whether an unquoted word is the value itself, as in env files and YAML, or a variable in code."""
    if _NAMES_A_SECRET.search(text, start, end) and _IDENTIFIER.fullmatch(text, start, end):
        return False
    if name.startswith("-") or (name.isupper() and link == "=" and text[start - 1] == "="):
        return True
    is_attribute = name.startswith(("self.", "this.", "_"))
    return not is_attribute and bool(_LINE_END.match(text, end)) and not ("_" in text[start:end] and "=" in link)


def _is_secret(value: str, holds: Holds, *, literal: bool) -> bool:
    if len(value) < 3 or MASK in value:
        return False
    if holds is Holds.PIN:
        return value.isdigit() and len(value) <= 12
    if holds is Holds.MAYBE and (len(value) < 16 or " " in value):
        return False
    sample = value[:200]
    if shapes.is_stand_in(sample) or shapes.is_location(sample) or not any(map(str.isalnum, sample)):
        return False
    if shapes.is_code(sample) and (not literal or shapes.naturalness(sample) > 0.8):
        return False
    if holds is Holds.MAYBE:
        return shapes.is_random(sample) and bool(re.fullmatch(r"[\w+/=.~%:|!@#$*-]+", sample, re.ASCII))
    if " " in value:
        return holds is Holds.PASSWORD and _is_passphrase(sample)
    if holds is Holds.SECRET:
        return len(value) >= 8 and _is_key(sample, literal)
    if value.isdigit():
        return len(value) >= 4
    if shapes.WORD.fullmatch(value) or _IDENTIFIER.fullmatch(value):
        is_word = len(value) < 4 or shapes.is_ordinary_word(value)
        return (literal and not is_word) or shapes.is_random(sample) or (value[-1].isdigit() and literal)
    return literal or bool(shapes.password_strength(sample)) or shapes.is_random(sample)


def _is_key(value: str, literal: bool) -> bool:
    if shapes.is_random(value) or (value.isdigit() and len(value) > 9):
        return True
    if _IDENTIFIER.fullmatch(value):  # The name of a secret kept elsewhere has separators; a lazy secret does not.
        is_lazy = (value.isalpha() and value.islower()) or bool(re.search(r"super|s[e3]cr[e3]t.*\d", value))
        return literal and is_lazy and not shapes.is_ordinary_word(value)
    return bool(shapes.password_strength(value[:128]))


def _is_passphrase(value: str) -> bool:
    """Words that are the password, and not a label or a message about it."""
    words = shapes.fold(value).split()
    is_about = re.search(r"pass(?:word|phrase|e\b)|[:.,]$|^[ ,)+]|[ (+]$", value, re.IGNORECASE)
    ordinary = sum(word in shapes.GRAMMAR or word in shapes.DESCRIPTIONS for word in words)
    return not is_about and len(words) <= 24 and ordinary * 2 <= len(words) - value[0].isupper()
