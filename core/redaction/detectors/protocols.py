"""Secrets that a syntax gives away: private keys, JWTs, URLs, headers, command lines and SQL."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import is_ordinary_word


class _Rule:
    """The group `s` of `pattern` is a secret. It is tried only on a text that holds one of the `cues`."""

    def __init__(self, type: str, cues: str, pattern: str, accept: Callable[[str], bool] = bool) -> None:
        self.type, self.cues, self.accept, self._pattern = type, cues.split("|"), accept, pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._pattern)


def _is_given(value: str) -> bool:
    return len(value) > 2 and not shapes.is_stand_in(value[:200])


def _is_password(value: str) -> bool:
    return _is_given(value) and not is_ordinary_word(value) and not shapes.is_location(value)


def _is_strong(value: str) -> bool:
    return bool(shapes.password_strength(value))


def _command(program: str, option: str) -> str:
    """Build the pattern for an option's value on a program's command line, up to its next mention."""
    between = rf"(?:(?!{program})(?:[^\n|;&]|(?<=\\)\n)){{0,300}}?"
    return rf"(?:{program})\b{between}[ \t](?:{option}){_ARGUMENT}"


_ARGUMENT = r"""(?P<q>\\?["'])?(?P<s>(?(q)[^"'\n]{1,200}?(?=\\?["'])|[^\s"'`-][^\s"'`]{0,200}))"""
_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?[ ]?-{3,5}"
_GAP = r"""[\s"'+,>\\#]{0,40}+"""
_KEY_LINE = (
    rf"{_GAP}(?:[A-Za-z0-9+/=\\]{{16,}}+|MI[A-Za-z0-9+/]{{8,}}+|(?:Proc-Type|DEK-Info"
    rf"|Version"
    rf"|Comment):[^\n]{{0,100}}+)"
)
_KEY_END = rf"(?:{_GAP}[A-Za-z0-9+/=.…]{{1,15}}+){{0,3}}{_GAP}-{{3,5}}[ ]?END{_KEY_LABEL}"

_RULES = [
    # The end line is optional, as keys are often cut short. A header with no key under it is only talk.
    _Rule(
        "PRIVATE_KEY",
        "private key",
        rf"(?P<s>---{{1,3}}[ ]?BEGIN{_KEY_LABEL}(?:{_KEY_LINE})++"
        rf"(?:{_KEY_END}|\n *[A-Za-z0-9+/=]{{1,15}}(?=\.\.\.|…|$))?)",
    ),
    _Rule(
        "PRIVATE_KEY",
        "private key",
        rf"(?P<s>(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/=]{{40,80}}+\s{{1,9}}+)++(?:{_KEY_END})?)",
        lambda block: block.endswith("-"),  # The tail of a key, as `tail` prints it.
    ),
    _Rule("PRIVATE_KEY", "private-lines", r"Private-Lines: \d+\s+(?P<s>(?:\s{0,9}[A-Za-z0-9+/=]{16,}+)++)"),
    _Rule(
        "PRIVATE_KEY",
        "ls0tls1crudjti",  # A whole PEM file in base64, as in a kubeconfig.
        r"(?P<s>LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRFIEtFW|BFQyBQUklWQVRF"
        r"|BPUEVOU1NIIFBSSVZBVE)[\w+/=]+)",
    ),
    _Rule(
        "JWT",
        "eyj",  # A vendor may put a prefix of its own before it.
        r"(?<![\w-])(?:[A-Za-z0-9]{1,20}[_-]){0,4}"
        r"(?P<s>eyJ[\w-]{8,}+={0,2}\.[\w-]*+={0,2}(?:\.[\w-]++){1,3})",
    ),
    _Rule(
        "PASSWORD",
        "://",  # The password may hold an @ itself: the host follows the last one.
        r"""://[^\s:/"'<>]{0,100}+:(?!\d{1,5}[/?#,])(?P<s>(?:(?!://)[^\s"'`]){1,200})@(?=[\w\[${<%])""",
        _is_given,
    ),
    _Rule("TOKEN", "://", r"://(?P<s>[\w-]{16,200}+):?(?:x-oauth-basic)?@", shapes.is_random),
    _Rule("PASSWORD", "@tcp(", r":(?P<s>[^\s:\"']{3,100})@tcp\(", _is_given),
    _Rule("PASSWORD", "jdbc:oracle|sqlplus", r"(?:thin:|sqlplus )\w{1,40}/(?P<s>[^\s@]{3,100})@", _is_given),
    _Rule(
        "AUTHORIZATION",
        "authorization",
        r"""(?i)authorization\\?["']?\]?[ ]?[:=,][ ]{0,4}\\?["']?(?:[\w-]{2,20}[ ]+(?:token=\\?"?)?)?+"""
        r"(?P<s>[\w+/=.~:%|!-]{7,}[\w+/=~-])(?![^\s\"']{0,9}/aws4|\w{0,40}\()",
        lambda value: shapes.is_token(value) and not value.startswith(("Credential=", "username=", "realm=")),
    ),
    _Rule("AUTHORIZATION", "bearer ", r"(?i)bearer[ ]+(?P<s>[\w+/=.~%|-]{11,}[\w+/=~-])", shapes.is_token),
    _Rule("AUTHORIZATION", "basic ", r"Basic (?P<s>[A-Za-z0-9+/]{12,}={0,2})", shapes.is_random),
    _Rule("AUTHORIZATION", "digest ", r'response=\\?"(?P<s>[a-f0-9]{32,64})'),
    _Rule("AUTHORIZATION", "aws4-hmac", r"Signature=(?P<s>[a-f0-9]{64})"),
    _Rule("PASSWORD", "mysql|mariadb", _command(r"mysql\w{0,6}|mariadb", "-p"), _is_given),
    _Rule(
        "PASSWORD",
        "sshpass| login|mongo|cqlsh|cypher-shell|keychain",
        _command(
            r"sshpass|(?:docker|podman|az|oc|cf|registry|skopeo|buildah) login|mongo(?:sh|dump|restore"
            r"|export|import)?|cqlsh|cypher-shell|(?:unlock|create)-keychain",
            "-p[ =]?",
        ),
        _is_given,
    ),
    _Rule("PASSWORD", "redis-cli|valkey-cli", _command("redis-cli|valkey-cli", "-a "), _is_given),
    _Rule(
        "PASSWORD",
        "sqlcmd|bcp |mosquitto_|ipmitool|zip ",
        _command(r"sqlcmd|bcp|mosquitto_\w{3}|ipmitool|zip", "-P ?"),
        _is_given,
    ),
    _Rule("PASSWORD", "ldap", _command(r"ldap[a-z]{3,6}", "-w ?"), _is_given),
    _Rule("PASSWORD", "7z|rar ", _command(r"7za?|rar", "-p"), _is_given),
    _Rule("PASSWORD", "ssh-keygen", _command("ssh-keygen", "-[NP] "), _is_given),
    _Rule("PASSWORD", "openssl", _command("openssl", "-k "), _is_given),
    _Rule("PASSWORD", " pass:", r" -pass\w{0,4} pass:" + _ARGUMENT, _is_given),
    _Rule(
        "PASSWORD",
        "htpasswd",
        r"htpasswd(?: -\w{1,5})* -\w{0,3}b\w{0,3}(?: -\w{1,5})*(?: \S{1,99}){1,2} " + _ARGUMENT,
        _is_password,
    ),
    _Rule(
        "PASSWORD",
        "rabbitmqctl",
        r"rabbitmqctl (?:add_user|change_password) \S{1,99} " + _ARGUMENT,
        _is_given,
    ),
    _Rule(
        "PASSWORD",
        "net use",
        r"net use(?:r [\w.-]{1,40}| [\s\S]{1,99}? /user:\S{1,99}) " + _ARGUMENT,
        _is_strong,
    ),
    _Rule("PASSWORD", "smbclient", r" -U [\w\\/.-]{1,60}%(?P<s>[^\s\"']{3,99})", _is_given),
    _Rule(
        "PASSWORD",
        "curl|http|lftp",
        r""" (?:-u ?|--(?:proxy-)?user[ =]|--auth[ =]|-a )\\?["']?[\w.@$/{}-]{1,80}+[:,](?!//)"""
        r"""(?P<s>[^\s"'`]{3,200})""",
        lambda value: _is_password(value) and not (value.isdigit() and len(value) < 6),
    ),
    _Rule(
        "PASSWORD",
        " -p | -w ",
        " -[pPwW] " + _ARGUMENT,
        lambda value: shapes.password_strength(value) == 2 and "/" not in value and ":" not in value,
    ),
    _Rule(
        "PASSWORD",
        "sudo -s|passwd|-stdin",
        r"""(?:echo|printf) (?:-[ne] )?["']?(?:\w{1,32}:)?(?P<s>[^\s"']{3,200})["']? ?\| ?"""
        r"(?:sudo -S|(?:sudo )?(?:ch|smb)?passwd|[^\n|]{0,100}-stdin)",
        _is_given,
    ),
    _Rule(
        "PASSWORD",
        "securestring",
        r"(?i)ConvertTo-SecureString (?:-String )?(?=[\"'])" + _ARGUMENT,
        _is_given,
    ),
    _Rule(
        "PASSWORD",
        "identified |password '|password e'",
        r"(?:(?i:identified (?:with \w{1,40} )?by |(?:with|login|encrypted) password )"
        r"|PASSWORD E?)(?=\\?['\"])" + _ARGUMENT,
        _is_password,
    ),
    _Rule(
        "PASSWORD",
        "machine ",
        r"machine \S{1,99}\s{1,9}login \S{1,99}\s{1,9}password " + _ARGUMENT,
        _is_given,
    ),
    _Rule(
        "PASSWORD",
        "auth|login(|credential",
        r"""(?:[aA]uth ?= ?\(|Auth\(|\.login\(|Credentials?\()[^,()\n]{1,80}, ?(?=["'])""" + _ARGUMENT,
        _is_password,
    ),
    _Rule(
        "PASSWORD",
        " /p",
        r" /p(?:ass(?:word)?)?:" + _ARGUMENT,
        lambda value: _is_strong(value) and "=" not in value,
    ),
    _Rule("PRIVATE_KEY", '"kty"', r'"(?:d|p|q|dp|dq|qi|k)": ?"(?P<s>[\w-]{22,})"'),
    _Rule(
        "PASSWORD",
        "connect|begin(",
        r"""(?:[cC]onnect(?:ion)?|\.begin)\((?:[^,()\n]{1,200}+, ?){1,3}?["'](?P<s>"""
        r"""(?=[^"']{0,99}\d)[^\s"':/]{7,99})["']""",
        lambda value: shapes.password_strength(value) == 2,
    ),
    _Rule(
        "PASSWORD",
        "mysql|getconnection",
        r"""(?:mysqli?(?:_connect)?|getConnection)\((?:[^,()\n]{1,99}+, ?){2}(?=["'])""" + _ARGUMENT,
        _is_password,
    ),
    _Rule("PASSWORD", "_auth", r"_AUTH(?:=|: )\w{1,40}[/:]" + _ARGUMENT, _is_password),
    _Rule("PASSWORD", "wpa_passphrase", r"wpa_passphrase \S{1,40} " + _ARGUMENT, _is_given),
    _Rule("PASSWORD", "nmcli", _command("nmcli", "password |wifi-sec.psk "), _is_given),
    _Rule("PASSWORD", "snmp", _command(r"snmp[a-z]{3,8}", "-[AX] "), _is_given),
    _Rule("TOKEN", "code=", r"[?&]code=(?P<s>[\w=%/.-]{20,500}+)", shapes.is_random),
    _Rule(
        "API_KEY", "curl", r""" (?:-u|--user) ["']?(?P<s>[\w-]{16,200}+):[xX]?(?![^\s"'])""", shapes.is_random
    ),
    _Rule("API_KEY", "appid=", r"[?&]appid=(?P<s>[a-f0-9]{32})"),
    _Rule("PASSWORD", ":5432:", r":5432:[\w*-]{1,63}:[\w*-]{1,63}:(?P<s>\S{3,200})", _is_given),
]
TRIGGERS = sorted({cue for rule in _RULES for cue in rule.cues})

_SCHEME_AND_TOKEN = re.compile(r"[\w-]{2,20} +(\S{8,})")


def find(view: TextView) -> Iterator[Finding]:
    present = {cue for cue in TRIGGERS if cue in view.lower}
    if present:
        for rule in _RULES:
            if not present.isdisjoint(rule.cues):
                for match in rule.pattern.finditer(view.text):
                    if rule.accept(match["s"]):
                        yield Finding(rule.type, *match.span("s"))
    name = view.name.lower()
    if (
        name.endswith("authorization")
        and (header := _SCHEME_AND_TOKEN.fullmatch(view.text))
        and shapes.is_token(header[1])
    ):
        yield Finding("AUTHORIZATION", *header.span(1))
