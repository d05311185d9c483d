"""Builds cases from the model-written templates in this folder, so that no key is ever committed.

A template file has `## group: kind` headings and one case a line. `⟦...⟧` marks what must go, `‹name›` or
`‹alphabet length›` is drawn at random, and `⏎` is a line break.
"""  # noqa: RUF002

import base64
import json
import random
import re
import string
import textwrap
import uuid
from dataclasses import dataclass
from pathlib import Path

# The detectors are tuned on `development` and `contacts`. `held_out` was written without sight of them.
SETS = ("development", "held_out", "contacts")
_LETTERS = string.ascii_letters + string.digits
_ALPHABETS = {
    "b62": _LETTERS,
    "b64": _LETTERS + "+/",
    "url": _LETTERS + "-_",
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "hex": "0123456789abcdef",
    "digits": string.digits,
}
_WORDS = """anchor biscuit cactus dolphin ember falcon glacier harbor igloo jasper kettle lantern
mango nectar otter pepper quartz rocket saffron tiger velvet walnut zebra baguette chouette fromage girafe
hibou lavande marmotte nuage papillon renard soleil tortue""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Case:
    group: str  # secrets, personal or harmless
    kind: str
    text: str
    spans: tuple[tuple[int, int], ...]


def load(name: str, draws: int = 5, seed: int = 0) -> list[Case]:
    """`name` is one of `SETS`, or the path of a template file."""
    path = Path(__file__).with_name(f"{name}.txt") if name in SETS else Path(name)
    rng, cases, group, kind = random.Random(seed), [], "", ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            group, kind = line[3:].split(": ")
        elif line and group:
            cases += [_case(group, kind, line, rng) for _ in range(draws)]
    return cases


def _case(group: str, kind: str, template: str, rng: random.Random) -> Case:
    filled = re.sub("‹(.+?)›", lambda slot: _draw(rng, *slot[1].split()), template.replace("⏎", "\n"))
    text, spans = "", []
    for index, piece in enumerate(re.split("[⟦⟧]", filled)):
        if index % 2:
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    return Case(group, kind, text, tuple(spans))


def _draw(rng: random.Random, name: str, argument: str = "") -> str:
    def some(alphabet: str, count: int) -> str:
        return "".join(rng.choices(_ALPHABETS[alphabet], k=count))

    def encoded(data: object) -> str:
        return base64.urlsafe_b64encode(json.dumps(data).encode()).decode().rstrip("=")

    word, other = rng.sample(_WORDS, 2)
    match name:
        case "word":
            return word
        case "phrase":
            return (argument or " ").join(rng.sample(_WORDS, 4))
        case "password":
            number, symbol = rng.randrange(1, 2030), rng.choice("!#*@%_")
            leet = word.title().translate(str.maketrans("aeo", "430"))
            styles = [f"{word}{number}", f"{word.title()}{number}!", f"{leet}{symbol}{other}{number % 10}"]
            return rng.choice(
                [*styles, f"{word}-{other}-{number}", f"{some('b62', 6)}{symbol}7{some('b62', 5)}"]
            )
        case "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        case "jwt":
            return f"{encoded({'alg': 'HS256'})}.{encoded({'sub': some('digits', 8)})}.{some('url', 43)}"
        case "cursor":
            return encoded({"id": rng.randrange(10**6), "sort": word})
        case "basic":
            return base64.b64encode(f"{word}:{some('b62', 10)}".encode()).decode()
        case "pem":
            return ("\\n" if argument else "\n").join(textwrap.wrap("MII" + some("b64", 345), 64))
        case "card":  # The argument is the layout, with # for a random digit.
            body = re.sub("#", lambda _: some("digits", 1), argument).replace("_", " ")
            digits = [int(c) for c in reversed(body) if c.isdigit()]
            return body + str(-sum(sum(divmod(d * (2 - i % 2), 10)) for i, d in enumerate(digits)) % 10)
        case "iban":
            country, body = (
                argument[:2].upper(),
                re.sub("#", lambda _: some("digits", 1), argument[2:].rstrip("_")),
            )
            number = (
                f"{country}{98 - int(''.join(str(int(c, 36)) for c in body + country + '00')) % 97:02}{body}"
            )
            return " ".join(textwrap.wrap(number, 4)) if argument.endswith("_") else number
        case "ssn":
            parts = rng.randrange(100, 665), rng.randrange(10, 99), rng.randrange(1000, 9999)
            return argument.replace("_", " ").join(map(str, parts))
        case "nir":
            department = rng.choice(["75", "13", "69", "2A", "33"])
            parts = [rng.choice("12"), some("digits", 2), f"{rng.randint(1, 12):02}", department]
            parts += [some("digits", 3), some("digits", 3)]
            key = 97 - int("".join(parts).replace("2A", "19")) % 97
            return argument.replace("_", " ").join([*parts, f"{key:02}"])
    return some(name, int(argument))
