"""Values given to a secret's name, in env files, YAML, JSON, TOML, XML, code, query strings and options."""

import re
import string
from collections.abc import Iterator
from functools import partial

from langgraph_souvenir.core.redaction.detectors import names, shapes
from langgraph_souvenir.core.redaction.detectors.names import Holds
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, fold, is_ordinary_word
from langgraph_souvenir.core.redaction.findings import Finding
from langgraph_souvenir.core.redaction.view import MASK, View

_Q = r"""\\{0,3}["'`]"""
_LINK = rf"""(?:
    (?:{_Q})?[ \t]{{0,4}},?\s{{0,40}}+(?:-\ )?(?:{_Q})?value(?:{_Q})?[ ]?[:=]    # name: X, value: Y
  | "[ ]\{{[^{{}}]{{0,200}}?default[ ]{{0,20}}=   # Terraform
  | (?:[ ][\w:]{{1,30}}="[^"<>]{{0,200}}"){{1,3}}>                               # <name type="...">Y</name>
  | (?:{_Q})?(?:\[\d{{0,3}})?\]?(?:\*\*)?[ \t]{{0,40}}+
    (?::[ ]?&?(?:str|string|secretstr|final|optional\[str\])[ ]?=|[ ]?string[ ]=|:=|=>|\?=|=(?!=)|:(?!:))
    (?:\*\*(?=\ ))?
  | (?:{_Q})?>                                                                 # <name>Y</name>
  | (?:{_Q})?,(?=[ ]?{_Q})                                                          # set("name", "Y")
  | \((?={_Q})                                                                 # setName("Y")
  | [ \t]                                                                      # --name Y
)"""
_ASSIGNMENT = re.compile(
    rf"(?:{names.KEYWORD})[\w.-]{{0,32}}+(?P<link>{_LINK})[ \t]{{0,40}}+(?=[^\s=]|\r?\n[ \t])", re.VERBOSE
)
_SAMPLE = 200
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-éè"
_LAST_WORD = re.compile(r"[A-Za-z0-9]+ $")
_QUOTED = re.compile(
    r"""(?:[bru@]|SecretStr\(|<!\[CDATA\[)?(?P<q>\\{0,3}["'`])(?P<v>(?:(?!(?P=q))(?:\\."""
    r"""|[^\n])){0,4096}+)(?P=q)"""
)
_ELEMENT_TEXT = re.compile(r"\s{0,40}+(?:<!\[CDATA\[)?(?P<v>[^<>\n]{1,4096}?)(?:\]\]>)?\s{0,40}</")
_NEXT_FIELD = r"[&;,](?:[A-Za-z_][\w.-]{1,30}=|[A-Z][a-z]+ [A-Za-z ]{2,20}=)|</|\\(?!\S)"
_BLOCK_SCALAR = r"[|>][+-]?[ ]*\r?\n[ \t]+"
_BARE = re.compile(rf"""(?:{_BLOCK_SCALAR}|["'])?(?P<v>(?:[^\s"`&;,<\\]++|(?!{_NEXT_FIELD})[&;,<\\])++)""")
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#;&"'`]|\\|[A-Za-z_]+=|-{1,2}[a-z])""")
_SPACED_SETTING = re.compile(r"(?:^|\n|\b(?:env|set|setx|export|setenv))[ \t]*$")
_SETTER = re.compile(r"(?i)(?:\b(?:put|set|setproperty|setenv|define)\([\"'][\w.]+|set_?password)$")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_-]*\d?")
_TYPE_NAME = re.compile(
    r"(?:\w+\.)?(?:[A-Z][A-Za-z0-9]*)?(?:PrivateKey|Types?|Str|String|Field|Value|Config|Bytes|Array|Buffer)"
)
_NAMES_A_SECRET = re.compile(r"pass(?!w0)|pwd|secret|token|key|cred|auth", re.IGNORECASE)


def find(view: View) -> Iterator[Finding]:
    if view.name and (holds := names.classify(view.name)):
        value = view.text.strip()
        if "\n" not in value and len(value) <= 4096 and _is_secret(value, holds, view.name, literal=True):
            start = view.text.index(value)
            yield Finding(names.placeholder_type(view.name, holds), start, start + len(value))
    resume = 0
    for match in _ASSIGNMENT.finditer(view.lower):
        if match.start() >= resume:
            reach = match.end() - match.start() + _SAMPLE + 40
            for finding in view.decide(match.start(), 120, reach, partial(_assigned, view, match)):
                resume = finding.end
                yield finding


def _assigned(view: View, match: re.Match[str]) -> list[Finding]:
    text, link, name_end = view.text, match["link"], match.start("link")
    before = text[max(0, name_end - 81) : name_end]
    lead = before.rstrip(_NAME_CHARACTERS)
    name = before[len(lead) :]
    spaced = link in (" ", "\t")
    is_quoted = text[match.end()] in "\"'"
    if spaced and not (
        name.startswith("-") or ("_" in name and is_quoted) or _is_spaced_setting(name, lead.lower())
    ):
        return []
    if name.lower() in ("key", "token") and (qualifier := _LAST_WORD.search(lead[-20:])):
        name = qualifier[0] + name  # "API key: ...", "cache key: ..."
    holds = names.classify(name)
    if holds is None or "arn:" in lead.rpartition(" ")[2]:
        return []
    if link.endswith(">") and not link.endswith("=>"):
        value, literal = _ELEMENT_TEXT.match(text, match.end()), True
    elif value := _QUOTED.match(text, match.end()):
        literal = True
        if link.endswith((",", "(")) and not _is_setter(lead + name, value["v"]):
            return []
    else:
        value, literal = _BARE.match(text, match.end(), match.end() + _SAMPLE), False
    if value is None:
        return []
    start, end = value.span("v")
    if not literal:
        end = _bare_end(value)
        literal = _is_bare_literal(text, lead, name, link, (start, end))
        if (text[start] == "-" and spaced) or (":" in link and _TYPE_NAME.fullmatch(text, start, end)):
            return []
    if (
        holds is Holds.MAYBE and name.lower().split()[-1] == "key" and shapes.UUID.fullmatch(text, start, end)
    ):  # A row's or an element's.
        return []
    if not _is_secret(text[start:end], holds, name, literal=literal):
        return []
    if value.re is _BARE and value.end() == value.endpos:  # Only its start was judged.
        end = _bare_end(_BARE.match(text, match.end()) or value)
    return [Finding(names.placeholder_type(name, holds), start, end)]


def _is_spaced_setting(name: str, before: str) -> bool:
    """`requirepass x`, `ENV DB_PASSWORD x`. A sentence that starts with "password" is not one."""
    is_technical = "_" in name or name in ("requirepass", "masterauth", "rootpw", "bindpw", "wpa-psk")
    return is_technical and ("secret_access" in name or bool(_SPACED_SETTING.search(before[-12:])))


def _is_setter(call: str, value: str) -> bool:
    """Lists of names look like calls, as in `("password", "email")`: the call or the value must tell."""
    return bool(shapes.password_strength(value) or _SETTER.search(call[-60:]))


def _bare_end(value: re.Match[str]) -> int:
    token = value["v"].rstrip(",;.'")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in token:
            token = token.rstrip(closing + ",;:'")
    return value.start("v") + len(token)


def _is_bare_literal(text: str, lead: str, name: str, link: str, span: tuple[int, int]) -> bool:
    """Whether an unquoted word is the value itself, as in env files and YAML, or a variable in code."""
    start, end = span
    is_tight = link == "=" and text[start - 1] == "="
    is_setting = name.startswith("-") or (name.isupper() and is_tight)
    if _IDENTIFIER.fullmatch(text, start, end) and _NAMES_A_SECRET.search(text, start, end):
        return is_setting and not text[start:end].isupper()
    if is_setting:
        return True
    if name.startswith(("self.", "this.", "_")) or not _LINE_END.match(text, end):
        return False
    if "=" not in link:
        return True
    # An INI file's names start their lines. In code they are indented, or follow others.
    return "_" not in text[start:end] and (is_tight or lead[-1:] in ("", "\n"))


def _is_secret(value: str, holds: Holds, name: str, *, literal: bool) -> bool:
    if len(value) < 3 or MASK in value or value.startswith(("{'", "(?", "([")):
        return False
    if holds is Holds.PIN:
        return value.isdigit() and len(value) <= 12
    if holds is Holds.MAYBE and (len(value) < 16 or " " in value):
        return False
    sample = value[:_SAMPLE]
    if shapes.is_stand_in(sample) or shapes.is_location(sample) or not any(map(str.isalnum, sample)):
        return False
    if shapes.is_code(sample) and (
        not literal or _NAMES_A_SECRET.search(sample) or sample.islower() or "()" in sample or "[" in sample
    ):
        return False
    if holds is Holds.MAYBE:
        return shapes.is_random(sample) and bool(re.fullmatch(r"[\w+/=.~%:|!@#$*-]+", sample, re.ASCII))
    if " " in value:
        return holds is Holds.PASSWORD and _is_passphrase(sample)
    if holds is Holds.SECRET:
        return len(value) >= 8 and _is_key(sample, literal, name)
    if value.isdigit():
        return len(value) >= 4
    if shapes.WORD.fullmatch(value) or _IDENTIFIER.fullmatch(value):
        is_word = len(value) < 4 or is_ordinary_word(value)
        return (literal and not is_word) or shapes.is_random(sample) or (value[-1].isdigit() and literal)
    return literal or bool(shapes.password_strength(sample)) or shapes.is_random(sample)


def _is_key(value: str, literal: bool, name: str) -> bool:
    if shapes.is_random(value) or (value.isdigit() and len(value) > 9):
        return not value.startswith("phc_")
    if _IDENTIFIER.fullmatch(value):  # Often the name of a secret that is kept elsewhere.
        is_lazy = (
            value.isalpha() and value.islower() and (name.isupper() or "secret" in value)
        ) or "super" in value.lower()
        is_lazy = is_lazy or (name.isupper() and name.endswith(("SECRET", "SECRET_KEY")) and "_" not in value)
        return literal and is_lazy and not is_ordinary_word(value)
    is_class = bool(re.fullmatch(r"(?:[A-Z]+\d?[a-z]*){3,}", value)) and shapes.naturalness(value) > 0.8
    return bool(shapes.password_strength(value[:128])) and not is_class


def _is_passphrase(value: str) -> bool:
    """Words that are the password, and not a label or a message about it."""
    words = fold(value).split()
    is_about = re.search(r"pass(?:word|phrase|e\b)|[:.,]$|^[ ,)+]|[ (+]$", value, re.IGNORECASE)
    ordinary = sum(word in WORDS["grammar"] or word in WORDS["descriptions"] for word in words)
    return not is_about and len(words) <= 24 and ordinary * 2 <= len(words) - value[0].isupper()
