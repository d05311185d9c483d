"""Small things that many tests need."""

import random
import string
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 4, 9, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


def day(number):
    return START + timedelta(days=number)


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def texts(found):
    """The texts of records or hits."""
    return [getattr(each, "record", each).text for each in found]


def fake_key(seed=0):
    """Built at run time, so that no scanner finds a key in the repository."""
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
