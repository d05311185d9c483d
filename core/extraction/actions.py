"""A tool's run: what was tried, and how it went."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_LIMIT = 600
_ITEMS = 8  # of a list in a JSON result
_SCANNED = 20_000  # characters read at each end of an output
_COMMAND_KEYS = ("command", "cmd", "commands", "script")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_TEXT_KEYS = ("stdout", "output", "stderr", "error", "errors", "message", "detail")

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f\x7f]")
_READING_TOOL = re.compile(
    r"(?<![a-z])(?:read|fetch|get|search|browse|view|open|list|ls|glob|grep|find|look_?up|retrieve\w*|scrape"
    r"|crawl|load|show|describe|web\w*|wiki\w*|recall|think|cat|logs?|docs?)(?![a-z])"
)
_READING_COMMAND = re.compile(
    r"(?:cat|bat|less|head|tail|[ef]?grep|rg|ag|find|fd|ls|tree|pwd|cd|wc|which|type|file|stat|man|echo|printf"
    r"|sleep|date|whoami|ps|df|du|jq|awk|sort|uniq|cut|diff|journalctl|dmesg|printenv|env$|sed(?!.* -i)"
    r"|curl(?!.* -(?:X|d|o|O|-data))|git (?:log|diff|show|status|blame|grep|branch$)"
    r"|\S+ (?:\S+ )?(?:logs|list|show|freeze|view|status|ps|get|describe|--version|--help))(?![\w.-])"
)
_EXIT = re.compile(
    r"^\W*(?:(?:the )?(?:process|command|script|program)\b.{0,80}?)?"
    r"(?:exit(?:ed)?(?: with)?(?: exit)?[ _](?:code|status)|return[ _]?code|exit(?=:))[\s:=]*(-?\d{1,10})\b",
    re.IGNORECASE,
)
_BAD_SUMMARY = re.compile(
    r"^\W*(?:(?:Tests?|Test Suites|Test Files|Found):? +)?(?:\d+ \w+(?: \w+)?[,;|] +)*"
    r"[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)(?:$|[,;.|]| in | \W)"
    r"|^FAILED \(|^test result: FAILED|^(?:--- )?FAIL\b|BUILD FAIL|^Tests run:.*(?:Failures|Errors): [1-9]"
    r"|^\W*\d+ problems? \([1-9]|^Failed! "
)
_GOOD_SUMMARY = re.compile(
    r"^\W*(?:Tests?:? +)?(?:0 failed, )?\d+ (?:passed|passing)\b|^OK(?: \(|$)|^test result: ok|BUILD SUCCESS"
    r"|^Successfully \w+|^All checks passed"
)
_EXCEPTION = re.compile(
    r"^(?:E +|Uncaught |Caused by: |Exception in thread \S+ )?"
    r"(?:[\w.]+(?:Error|Exception)(?: \[\w+\])?(?::|\(|$)"
    r"|[a-z]\w+(?:\.\w+)*\.[A-Z]\w+: )"
)
_ERROR = re.compile(
    r"^\W{0,3}(?:error|erreur|fatal|panic|exception)(?:\[\w+\]| [A-Z]*\d+| response from \w+)?\s?[:\]!]"
    r"|^(?:npm (?:ERR!|error)|E:|ERR_\w+) |^make(?:\[\d+\])?: \*\*\*|^\S+: (?:fatal )?error\b|^\S+ - error TS"
    r"|^error (?:TS\d|executing|calling|invoking|while|running)|^(?:failed|unable) to |^(?:could not|cannot) "
    r"|^(?:HTTP(?:/[\d.]+| error)?|status(?: code)?:?) [45]\d\d\b|^curl: \(\d+\)|^segmentation fault"
    r"|^[45]\d\d (?:bad|unauth|forbidden|not |too many|internal|service|client error|server error)"
    r"|^(?:\S+: )*(?:.{0,120}: )?(?:command not found|permission denied|no such file or directory"
    r"|connection refused|no module named)|^\S+: .{0,80}: not found$|^(?:command|request) timed out",
    re.IGNORECASE,
)
_HINT = re.compile(r"error|fail|invalid|denied|refused|not found|missing|unknown|cannot|^E  ", re.IGNORECASE)
_BOILERPLATE = re.compile(
    r"^npm (?:ERR!|error) (?:code|errno|syscall|path|A complete log|$)|^make\S*: \*\*\*"
)


@dataclass(frozen=True, slots=True)
class Action:
    """One call of a tool, with its result."""

    tool: str
    arguments: Mapping[str, Any]
    output: str
    is_error: bool = False
    message_id: str | None = None


def failed(action: Action) -> bool:
    """Tell whether the call itself went wrong. What it fetched or printed may speak of errors freely."""
    if action.is_error:
        return True
    lines, verdict = _read(action.output)
    reads = only_reads(action)
    if verdict is None and (command(action) or not reads):
        codes = [found[1] for line in lines[:2] + lines[-2:] if (found := _EXIT.match(line))]
        verdict = int(codes[-1]) != 0 if codes else None
    if verdict or not lines:
        return bool(verdict)
    if reads:
        return verdict is None and len(lines) <= 3 and _refuses(action, lines[0])
    if tests_failed(action):  # a pipe hides the exit code
        return True
    if verdict is False or any(_GOOD_SUMMARY.search(line) for line in lines[-4:]):
        return False
    ends = lines[:2] + lines[-12:] if command(action) else lines[:1] + lines[-1:]
    crashed = "Traceback (most recent call last):" in lines[-60:]
    return crashed or any(_ERROR.search(line) or _EXCEPTION.search(line) for line in ends)


def narrate(action: Action) -> str:
    """Describe what was tried and how it went, in at most 600 characters."""
    lines, _ = _read(action.output)
    if lines and lines[0].startswith(("{", "[")):
        lines = _fields(action.output) or lines
    went_wrong = failed(action)
    opening = f"Ran {call(action)}, which {'failed' if went_wrong else 'succeeded'}"
    room = _LIMIT - len(opening) - 2
    if sum(len(line) + 1 for line in lines) > room:
        summaries = [line for line in lines[-8:] if _BAD_SUMMARY.search(line) or _GOOD_SUMMARY.search(line)]
        if went_wrong:
            lines = [error_line(action), *summaries, *filter(_HINT.search, lines[-12:]), lines[-1]]
        elif not only_reads(action):
            lines = summaries or [lines[0], *lines[-3:]]
        lines = [clipped(line, max(200, room // len(lines))) for line in dict.fromkeys(lines[:40])]
    return clipped(f"{opening}: " + "\n".join(lines), _LIMIT) if lines else f"{opening}."


def successful_call(narration: str) -> str:
    """Return the start of a `narrate`d run that names its call, or "" if the run failed."""
    opening, succeeded, _ = narration.partition("`, which succeeded")
    return opening if succeeded and "`, which failed" not in opening else ""


def error_line(action: Action) -> str:
    """Return the one line that best says what went wrong."""
    lines, _ = _read(action.output)
    lines = [line for line in lines if not _BOILERPLATE.match(line) and not _EXIT.match(line)] or lines
    for pattern, ordered in ((_EXCEPTION, lines[::-1]), (_ERROR, lines), (_HINT, lines)):
        matching = [line for line in ordered if pattern.search(line) and any(map(str.islower, line))]
        if matching:
            return matching[0].removeprefix("E ").strip()
    return lines[-1] if lines else ""


def tests_failed(action: Action) -> bool:
    return any(_BAD_SUMMARY.search(line) for line in _read(action.output)[0][-8:])


def command(action: Action) -> str:
    """Return the command line, if the tool is a shell."""
    value = next((action.arguments[key] for key in _COMMAND_KEYS if key in action.arguments), "")
    if isinstance(value, list):
        value = (" && " if "commands" in action.arguments else " ").join(map(str, value))
    is_editor = "path" in action.arguments and value in ("view", "create", "str_replace", "insert")
    return " ".join(value[:_SCANNED].split()) if isinstance(value, str) and not is_editor else ""


def only_reads(action: Action) -> bool:
    """Tell whether the call only looks at things, so that its output is someone else's text."""
    if line := command(action):
        steps = re.split(r"&&|\|\|?|;", re.sub(r"""'[^']*'|"[^"]*"|\d?>&\d|\d?> ?/dev/null""", "", line))
        return all(_READING_COMMAND.match(step.strip()) and ">" not in step for step in steps if step.strip())
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", action.tool).lower()
    return action.arguments.get("command") == "view" or bool(_READING_TOOL.search(name))


def call(action: Action, longest_value: int = 80) -> str:
    """Format the call as one would write it, in backticks."""
    arguments = (f"{key}={clipped(repr(value), longest_value)}" for key, value in action.arguments.items())
    written = command(action) or f"{action.tool}({', '.join(arguments)})"
    return f"`{clipped(_ESCAPES.sub('', written), 200)}`"


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _fields(output: str) -> list[str]:
    """Word a JSON result as "status: shipped; eta: 2025-03-04". Return nothing for other output."""
    with suppress(ValueError, RecursionError):
        if isinstance(result := json.loads(output), dict | list):
            return [_ESCAPES.sub("", _worded(result)) or "nothing"]
    return []


def _worded(value: Any) -> str:
    def part(item: Any) -> str:
        return f"({_worded(item)})" if isinstance(item, dict | list) else _worded(item)

    if isinstance(value, dict):
        return "; ".join(
            f"{key}: {part(item)}" for key, item in value.items() if item not in (None, "", [], {})
        )
    if isinstance(value, list):
        rest = [f"{len(value) - _ITEMS} more"] if len(value) > _ITEMS else []
        return ", ".join([*map(part, value[:_ITEMS]), *rest])
    return clipped(" ".join(value.split()), _LIMIT // 2) if isinstance(value, str) else json.dumps(value)


def _refuses(action: Action, line: str) -> bool:
    """Tell whether a reading tool's short output is its own complaint."""
    if program := command(action).partition(" ")[0]:
        return line.startswith((f"{program}: ", "fatal: ", "bash: ", "sh: ", "zsh: ", "Error from server"))
    return bool(_ERROR.search(line) or _EXCEPTION.search(line))


def _read(output: str) -> tuple[list[str], bool | None]:
    """Split output into lines, and tell whether a structured result says that it failed."""
    verdict = None
    if output.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            result = json.loads(output)
            verdict = _verdict(result)
            parts = [result[key] for key in _TEXT_KEYS if result.get(key)]
            if verdict is not None and parts and (verdict or "stdout" in result or "output" in result):
                output = "\n".join(str(p.get("message", p) if isinstance(p, dict) else p) for p in parts)
    if len(output) > 2 * _SCANNED:
        output = f"{output[:_SCANNED]}\n{output[-_SCANNED:]}"
    lines = (line.strip()[:_LIMIT] for line in _ESCAPES.sub("", output).splitlines())
    return [line for line in lines if line], verdict


def _verdict(result: Mapping[str, Any]) -> bool | None:
    for key in _EXIT_KEYS:
        if isinstance(code := result.get(key), int):
            return code != 0
    for key in ("ok", "success"):
        if isinstance(worked := result.get(key), bool):
            return not worked
    status = result.get("status_code", result.get("status"))
    if isinstance(status, int) and 100 <= status < 600:
        return status >= 400
    errors = result.get("errors") and isinstance(result["errors"], list) and not result.get("data")
    return True if result.get("error") or result.get("isError") or errors or status == "error" else None
