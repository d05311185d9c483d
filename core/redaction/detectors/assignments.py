"""Values given to a secret's name, in env files, YAML, JSON, TOML, XML, code, query strings and options."""

import re
import string
from collections.abc import Iterator
from functools import partial

from langgraph_souvenir.core.redaction.detectors import names, shapes, values
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.names import Holds
from langgraph_souvenir.core.redaction.detectors.values import IDENTIFIER, SAMPLE
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView

# The links below, and what makes a setting of a name that only a space follows.
TRIGGERS = (
    *":=>_\"`\t\\", " '", ",'", "('", "-", "requirepass", "masterauth", "rootpw", "bindpw",
)  # fmt: skip

_Q = r"""\\{0,3}["'`]"""
_NOT_A_LONE_WORD = "".join(rf"(?<!\s{word}.)" for word in ("password", "pass", "pw", "pin", "key", "token"))
_LINK = rf"""(?:
    (?:{_Q})?[ \t]{{0,4}},?\s{{0,40}}+(?:"type":[ ]?"\w{{1,20}}",\s{{0,40}}+)?
    (?:-\ )?(?:{_Q})?value(?:{_Q})?[ ]?[:=]    # name: X, value: Y
  | </key>\s{{0,40}}+<string>                                                  # A property list
  | (?:{_Q}[)\]])?[ ](?:\|\||\?\?|or)(?=[ ]{_Q})                               # env.NAME || "Y"
  | "[ ]\{{[^{{}}]{{0,200}}?default[ ]{{0,20}}=   # Terraform
  | (?:[ ][\w:]{{1,30}}="[^"<>]{{0,200}}"){{1,3}}>                               # <name type="...">Y</name>
  | (?:{_Q})?(?:\[\d{{0,3}})?\]?(?:\*\*)?[ \t]{{0,40}}+
    (?::[ ]?&?(?:str|string|secretstr|final|optional\[str\])[ ]?=|[ ]?string[ ]=|:=|=>|\?=|=(?!=)|:(?![:?]))
    (?:\*\*(?=\ ))?
  | (?:{_Q})?>                                                                 # <name>Y</name>
  | (?:{_Q})?,(?=[ ]?{_Q})                                                          # set("name", "Y")
  | \((?={_Q})                                                                 # setName("Y")
  | [ \t]{_NOT_A_LONE_WORD}                                                    # --name Y
)"""
_ASSIGNMENT = re.compile(
    rf"""(?:{names.KEYWORD})[\w.-]{{0,32}}+(?P<link>{_LINK})[ \t]{{0,40}}+
    (?!["']?{MASK}|["']?(?:pass(?:word)?|key|token|secret)[=>])(?=[^\s=]|\r?\n[ \t])""",
    re.VERBOSE,
)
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
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#;&"'`]|\\|[A-Za-z_]+=|,[a-z_]+=[\w.]+(?:[ ,]|$)|-{1,2}[a-z])""")
_WORDS_TO_LINE_END = re.compile(r"[a-z]{3,20}(?: [a-z]{3,20}){2,23}$", re.MULTILINE)
# A query string or a connection string has no variables: `?user=x&password=`, `host=x password=`.
_AFTER_A_FIELD = re.compile(r"\S[?&;]$|\w=[^\s,;()]+;? $|\s\w+=[^\s,;()]+,$")
_BEFORE_A_FIELD = re.compile(r"[&; ]\w{1,30}=(?!=)")
_NO_VARIABLE = re.compile(r"[A-Z][a-z]+_[a-z]")  # No naming convention gives `Copper_meadow`.
_COMPOUND = re.compile("_|[a-z][A-Z]")
_ROW_ID = re.compile(rf"{shapes.UUID.pattern}|[a-f0-9]{{24}}")
_SPACED_SETTING = re.compile(r"(?:^|\n|\b(?:env|set|setx|export|setenv))[ \t]*$")
_SETTER = re.compile(r"(?i)(?:\b(?:put|set|setproperty|setenv|define)\([\"'][\w.]+|set_?password)$")
_TYPE_NAME = re.compile(
    r"(?:\w+\.)?(?:[A-Z][A-Za-z0-9]*)?(?:PrivateKey|Types?|Str|String|Field|Value|Config|Bytes|Array|Buffer)"
)


def find(view: TextView) -> Iterator[Finding]:
    if view.name and (holds := names.classify(view.name)):
        value = view.text.strip()
        if (
            "\n" not in value
            and len(value) <= 4096
            and values.is_secret(value, holds, view.name, literal=True)
        ):
            start = view.text.index(value)
            yield Finding(names.placeholder_type(view.name, holds), start, start + len(value))
    resume = 0
    for match in _ASSIGNMENT.finditer(view.lower):
        if match.start() >= resume:
            reach = match.end() - match.start() + SAMPLE + 40
            for finding in view.decide(match.start(), 120, reach, partial(_assigned, view, match)):
                resume = finding.end
                yield finding


def _assigned(view: TextView, match: re.Match[str]) -> list[Finding]:
    text, link, name_end = view.text, match["link"], match.start("link")
    before = text[max(0, name_end - 81) : name_end]
    lead = before.rstrip(_NAME_CHARACTERS)
    name = before[len(lead) :]
    spaced = link in (" ", "\t")
    is_quoted = text[match.end()] in "\"'"
    if spaced and not (
        name.startswith(("-", "_"))
        or (is_quoted and _COMPOUND.search(name))
        or _is_spaced_setting(name, lead.lower())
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
        value, literal = _BARE.match(text, match.end(), match.end() + SAMPLE), False
    if value is None:
        return []
    start, end = value.span("v")
    if holds is Holds.MAYBE and end - start < values.SHORTEST_RANDOM_KEY:
        return []
    if not literal:
        end = _bare_end(value)
        if holds is Holds.PASSWORD and name.isupper() and (words := _WORDS_TO_LINE_END.match(text, start)):
            end = words.end() if lead[-1:] in ("", "\n") and "=" in link else end
        literal = _is_bare_literal(text, lead, name, link, (start, end))
        if (text[start] == "-" and spaced) or (":" in link and _TYPE_NAME.fullmatch(text, start, end)):
            return []
    if holds is Holds.MAYBE and name.lower().split()[-1] == "key" and _ROW_ID.fullmatch(text, start, end):
        return []
    if not values.is_secret(text[start:end], holds, name, literal=literal):
        return []
    if value.re is _BARE and value.end() == value.endpos:  # Only its start was judged.
        end = _bare_end(_BARE.match(text, match.end()) or value)
    return [Finding(names.placeholder_type(name, holds), start, end)]


def _is_spaced_setting(name: str, before: str) -> bool:
    """Tell whether a name followed by a space is a setting: `requirepass x`, `ENV DB_PASSWORD x`."""
    is_technical = ("_" in name and name != "wpa_passphrase") or name in (
        "requirepass",
        "masterauth",
        "rootpw",
        "bindpw",
        "wpa-psk",
    )
    return is_technical and ("secret_access" in name or bool(_SPACED_SETTING.search(before[-12:])))


def _is_setter(call: str, value: str) -> bool:
    """Tell whether a call sets a secret, and is not a list of names such as `("password", "email")`."""
    return bool(shapes.password_strength(value) or _SETTER.search(call[-60:]))


def _bare_end(value: re.Match[str]) -> int:
    token = value["v"].rstrip(",;.'")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in token:
            token = token.rstrip(closing + ",;:'")
    return value.start("v") + len(token)


def _is_bare_literal(text: str, lead: str, name: str, link: str, span: tuple[int, int]) -> bool:
    """Tell whether an unquoted word is the value itself, as in env files and YAML, and not a variable."""
    start, end = span
    is_tight = link == "=" and text[start - 1] == "="
    is_setting = name.startswith("-") or (name.isupper() and is_tight)
    value = text[start:end]
    if is_tight and (
        _AFTER_A_FIELD.search(lead) or _BEFORE_A_FIELD.match(text, end) or _NO_VARIABLE.match(value)
    ):
        return True
    if IDENTIFIER.fullmatch(value) and shapes.is_named_like_a_secret(value):
        return is_setting and not value.isupper()
    if is_setting:
        return True
    if name.startswith(("self.", "this.", "_")) or not _LINE_END.match(text, end):
        return False
    if "=" not in link:
        return True
    # An INI file's names start their lines. In code they are indented, or follow others.
    return lead[-1:] in ("", "\n") or (is_tight and ("_" not in value or value[0].isupper()))
