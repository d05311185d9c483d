"""Passwords in languages whose grammar is unknown: only what looks like one, right after its name."""

import re
from collections.abc import Iterator

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.screen import any_of
from langgraph_souvenir.core.redaction.detectors.view import TextView

TRIGGERS = """passwort kennwort contraseña contrasena senha palavra-passe wachtwoord hasło haslo heslo
lösenord adgangskode salasana şifre пароль 密码 密碼 パスワード 비밀번호""".split()  # noqa: SIM905

_IS = r"(?:\b(?:ist|lautet|war|es|era|é|is|to|je|är|er|on|это)\b:?|[:=—]|-(?=[ ])|是|为|為|は|는)"
_ANNOUNCED = re.compile(
    rf"""{any_of(TRIGGERS)}(?:(?:\ [^\s:=]{{1,20}}){{0,3}}?\ ?{_IS})?\ {{0,3}}["'`「]?
    (?<![a-z])(?P<s>[!#-&(-+\--_a-~]{{4,128}}+)""",
    re.VERBOSE,
)


def find(view: TextView) -> Iterator[Finding]:
    if any(trigger in view.lower for trigger in TRIGGERS):
        for match in _ANNOUNCED.finditer(view.lower):
            value = view.text[match.start("s") : match.end("s")].rstrip(".;:?)")
            if shapes.password_strength(value) == 2 or (value.isdigit() and len(value) > 5):
                yield Finding("PASSWORD", match.start("s"), match.start("s") + len(value))
