"""Processor time on repetitive text, at two sizes: linear time gives the same seconds a megabyte at both.

python -m benchmarks.redaction.speed [--megabytes 1]
"""

import argparse
import gc
import time
import timeit

from langchain_core.messages import AIMessage, HumanMessage

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.made_up import ThreadRedactor

UNITS = [
    "a", "A1", " ", "\n", "1", "1 ", "1-", "12 ", "\"", "\\", "\\n", "a.", "a@", "a:", "-", "é", "aB3/",
    "a" * 50 + "\n", "password ", "password is ", "my password is hunter2. ", "mot de passe ", "pin ",
    "pw a b c d e f ", "login ", "password=", "password=\"", "password: x\n", "token=a&", "key", "key ",
    "key=", "<password>", "pass>", "secret_", "sk-", "sk-ant-", "eyJ", "eyJhbGciOiJI.", "AKIA", "://",
    "://a:", "http://a:b@", "Bearer ", "cookie: a=b; ", "authorization: ", "mysql ", "mysql -u ", " -p ",
    "echo a | sudo -S ", "-----BEGIN PRIVATE KEY-----\n", "private key " + "A" * 64 + "\n", "4111 ",
    "4111 1111 1111 1111, ", "FR76 ", "DE89 3704 ", "123-45-6789 ", "Zk3jF9sLq2Xw8Rt5Vb7Nm1Pc ",
    "0f3a9c27b1d84e65 ", "[REDACTED:", "[REDACTED:PIN] ",
    "user,password\n", "passwords: a1b2c3!x, ", "recovery codes 12345678 ", "door code 1234 ",
    "admin Ab1!cdef ", "1.A", "AB.", "pi_", "a_eyJ",
]  # fmt: skip


# Nothing but candidates, all different, so that no decision can be reused.
COUNTED = ["my password is hunter{}. ", "token=a{}&", "pin {} ", "Zk3jF9sLq2Xw8Rt5Vb7Nm1Pc{} "]


def seconds_a_megabyte(unit: str, size: int) -> float:
    copies = size // len(unit)
    text = "".join(map(unit.format, range(copies)))[:size] if unit in COUNTED else unit * copies
    # The best of three, as a busy neighbour slows even processor time.
    seconds = timeit.repeat(lambda: Redactor().redact(text), gc.enable, time.process_time, 3, 1)
    return min(seconds) / size * 1e6


def thread_again(length: int = 1000) -> float:
    redactor, text = (
        ThreadRedactor(Redactor()),
        "The deploy failed again, so I rolled it back and opened a ticket. " * 4,
    )
    thread = [(AIMessage if n % 2 else HumanMessage)(f"{text}{n}") for n in range(length)]
    redactor.redact(thread, "1")
    started = time.process_time()
    redactor.redact(thread, "1")
    return (time.process_time() - started) / length


def long_reply() -> tuple[float, float]:
    """Return the time for a reply of 4 KB at first sight, and when it is met again."""
    step = "{0}. **Check the login flow**: set `timeout = {0}0` in the config, then run the tests again.\n\n"
    replies = ["".join(step.format(n) for n in range(first, first + 44)) for first in range(100)]
    redactor = Redactor()
    first, again = timeit.repeat(lambda: [*map(redactor.redact, replies)], gc.enable, time.process_time, 2, 1)
    return first / len(replies), again / len(replies)


def plain_question() -> float:
    redactor, question = Redactor(), "When did Maria go to the beach?"
    return min(timeit.repeat(lambda: redactor.redact(question), gc.enable, time.process_time, 3, 1000)) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1)
    size = int(parser.parse_args().megabytes * 1e6)
    Redactor().redact(" ".join(UNITS))  # Compiles the patterns and imports Presidio.
    rows = sorted((seconds_a_megabyte(u, size), seconds_a_megabyte(u, size // 10), u) for u in UNITS)
    print(f"{'repeated':40} s/MB at {size // 10:,} and {size:,} characters")
    for large, small, unit in rows[::-1][:15]:
        print(f"{unit[:30]!r:40} {small:6.2f} {large:6.2f}")
    print(f"median of {len(rows)} texts: {rows[len(rows) // 2][0]:.2f} s/MB")
    for unit in COUNTED:
        print(
            f"{unit!r:40} {seconds_a_megabyte(unit, size // 10):6.2f} {seconds_a_megabyte(unit, size):6.2f}"
        )
    print(f"a message of a thread that was seen before: {thread_again() * 1e6:.0f} µs")
    first, again = long_reply()
    print(f"a reply of 4 KB: {first * 1e3:.1f} ms, then {again * 1e6:.0f} µs")
    print(f"a short, plain question: {plain_question() * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
