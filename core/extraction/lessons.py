"""Lessons: a failure, and what made the same task work."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from langgraph_souvenir.core.extraction.actions import (
    Action,
    call,
    clipped,
    command,
    error_line,
    failed,
    only_reads,
    tests_failed,
)
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import terms, words

_REACH = 40  # how many actions after a failure its success may come
_MAX_FIXES = 3
_PATH_KEYS = ("path", "file_path", "filename", "file", "target_file")

# What a command is wrapped in, or how loud it is, does not change the task.
_DRESSING = re.compile(
    r"^cd \S+ && | 2>&1| \| (?:tail|head|tee)\b.*| (?:-[qvxs]+|--(?:verbose|quiet|tb=\w+))(?!\S)"
)
_VOLATILE = re.compile(
    r"\b0x[0-9a-f]{6,}|\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]+Z? ?| in [\d.]+m?s\b"
    r"|^[=_ ]{3,}|[=_ ]{3,}$"
)
_PASSING_TROUBLE = re.compile(
    r"time[d ]*out|rate.?limit|too many requests|temporar|\b(?:429|50[234])\b", re.I
)
_BAD_USE = re.compile(
    r"invalid|unknown|unrecogni[sz]ed|unsupported|unexpected|must |expected|required|not a valid|not allowed"
    r"|syntax|format|did you mean|no such (?:option|column|table)|(?:column|relation) .* not exist"
    r"|deprecated",
    re.IGNORECASE,
)
# What LangChain and deepagents write for a call that never ran.
_NOT_RUN = re.compile(
    r"User rejected the tool call|Tool call \S+ with id \S+ (?:was cancel|did not complete)"
)
_SETUP_VERBS = """
authenticate build config configure connect enable grant init install login migrate refresh restart unlock
"""
_SHELL_VERBS = """
add alter apply chmod chown clean clear copy cp create delete disable export fix generate kill ln mkdir mv
patch pull rebase remove rename reset rm sed set source start stop sync touch uninstall up update upgrade
"""
_SETUP = frozenset(_SETUP_VERBS.split())
_CHANGES = _SETUP.union(_SHELL_VERBS.split())
_NARROWING = re.compile(r"-k|-m|-t|--(?:deselect|ignore|skip|grep|lf|co)\b.*|\|\||[^-=]*(?:/|::|test)[^=]*")


def find_lessons(actions: Sequence[Action]) -> list[tuple[Candidate, tuple[int, ...]]]:
    """Find each lesson, with the indexes of the failure, the fixes and the success that it rests on."""
    errors = [_signature(action) if failed(action) else None for action in actions]
    tasks = [_task(action) for action in actions]
    lessons: dict[str, tuple[Candidate, tuple[int, ...]]] = {}
    for start, error in enumerate(errors):
        # A failed edit is a slip about one file's contents at one moment, and teaches nothing.
        if not error or _edited_path(actions[start]) or _NOT_RUN.match(actions[start].output):
            continue
        later = range(start + 1, min(start + 1 + _REACH, len(actions)))
        reruns = [index for index in later if tasks[index] == tasks[start]]
        if reruns and errors[reruns[0]] == error:
            continue  # nothing tried so far helped; the rerun is looked at in its turn
        success = next((index for index in reruns if errors[index] is None), None)
        worked = [index for index in later if errors[index] is None and not (reruns and index >= reruns[0])]
        if success is not None and all(errors[index] != error for index in reruns if index < success):
            steps = _fixes(actions, worked, error)
            remedy = ", then ".join(dict.fromkeys(_step(actions[index]) for index in steps))
            evidence = (start, *steps, success)
        else:
            remedy, evidence = _by_another_call(actions, start, worked, error)
        if remedy:
            text = f'When {call(actions[start])} fails with "{error}", this fixed it: {remedy}.'
            lesson = Candidate(text=text, kind="procedural", category="lesson", importance=0.7)
            lessons.setdefault(text, (lesson, evidence))
    return list(lessons.values())


def _by_another_call(
    actions: Sequence[Action], start: int, worked: list[int], error: str
) -> tuple[str, tuple[int, ...]]:
    """Return the remedy and its evidence, when the call that worked is not quite the one that failed."""
    for success in worked:
        corrected = _corrects(actions[start], actions[success], error)
        if corrected or _same_job(actions[start], actions[success]):
            steps = _fixes(actions, [index for index in worked if index < success], error, corrected)
            remedies = [_step(actions[index]) for index in steps]
            if remedies := remedies + ([f"use {call(actions[success])}"] if corrected else []):
                return ", then ".join(remedies), (start, *steps, success)
    return "", ()


def _same_job(one: Action, other: Action) -> bool:
    """Tell whether both run one command, with more or fewer arguments: `pytest` and `pytest tests/`."""
    short, long = sorted((_task(one), _task(other)), key=len)
    return bool(command(one)) and not only_reads(other) and long[: len(short)] == short


def _signature(action: Action) -> str:
    """Return the error without what changes from run to run, and without any prose that follows it."""
    line = _VOLATILE.sub("", error_line(action))
    return clipped(" ".join(next(iter(sentences(line)), "").replace('"', "'").split()), 160)


def _task(action: Action) -> tuple[str, ...]:
    """Return the tool, then the words of its command or of its arguments."""
    if line := command(action):
        return (action.tool, *_DRESSING.sub("", line).split())
    pairs = sorted((str(key), str(value)[:2000]) for key, value in action.arguments.items())
    return (action.tool, *(word for key, value in pairs for word in (f"--{key}", *value.split())))


def _fixes(
    actions: Sequence[Action], between: list[int], error: str, related_only: bool = False
) -> list[int]:
    """Pick the steps that name what the error names, or else those that changed the code or the setup."""
    named = set(terms(error)) - {"error", "fail", "file", "py", "python", "test", "run", "modul", "name"}
    steps = {index: _step(actions[index]).lower() for index in between if not only_reads(actions[index])}
    related = [index for index, step in steps.items() if any(len(n) > 2 and n in step for n in named)]
    if related or related_only or _PASSING_TROUBLE.search(error):
        return related[-_MAX_FIXES:]
    return [index for index in steps if _changes_setup(actions[index])][-_MAX_FIXES:]


def _changes_setup(action: Action) -> bool:
    if line := command(action):
        return ">" in _DRESSING.sub("", line) or not _CHANGES.isdisjoint(words(line))
    return bool(_edited_path(action)) or not _SETUP.isdisjoint(words(re.sub("(?=[A-Z])", " ", action.tool)))


def _edited_path(action: Action) -> str:
    edits = not command(action) and re.search("(?i)edit|write|replace|patch|create", action.tool)
    return next((str(action.arguments[key]) for key in _PATH_KEYS if edits and key in action.arguments), "")


def _step(action: Action) -> str:
    """Describe a fix in a few words. An edit is told by its file, and by its change if that is short."""
    arguments = action.arguments
    if not (path := _edited_path(action)):
        return f"run {call(action, 60)}"
    old, new = (
        next((str(arguments[k]) for k in arguments if k.startswith(age)), "") for age in ("old", "new")
    )
    short = old and new and len(old + new) <= 160 and "\n" not in old + new
    return f"edit `{clipped(path, 120)}`" + (f" (`{old.strip()}` to `{new.strip()}`)" if short else "")


def _corrects(wrong: Action, right: Action, error: str) -> bool:
    """Tell whether the second call is the first one put right, rather than another task."""
    before, after = _task(wrong)[1:], _task(right)[1:]
    if wrong.tool != right.tool or before == after or (only_reads(right) and not only_reads(wrong)):
        return False
    removed = [word for word in before if word not in after]
    added = [word for word in after if word not in before]
    kept = len(before) - len(removed)
    if tests_failed(wrong):  # other tests that pass, or fewer, mend nothing
        own = after[after.index(before[0]) :] if before and before[0] in after else after
        return not removed and not any(_NARROWING.fullmatch(word) for word in added if word in own)
    if not command(wrong):
        return _corrects_argument(wrong, right, error)
    if not removed:  # an option or a wrapper was missing; `pip install x` is no way to run `x`
        return not _CHANGES.intersection(added) or "&&" in added
    if len(removed) > max(3, kept) or len(added) > len(removed) + 3:
        return False
    if removed == [before[0]]:  # another program for the same job
        return before[0] in error and (kept > 0 or _alike(before[0], after[0]))
    if all(word.startswith("-") or any(_alike(word, other) for other in added) for word in removed):
        return kept > 0 and not _PASSING_TROUBLE.search(error)
    return kept >= 2 and bool(_BAD_USE.search(error)) and all(word in error for word in removed)


def _corrects_argument(wrong: Action, right: Action, error: str) -> bool:
    """Tell whether a tool refused how one argument was written. Another amount or id is a new request."""
    before, after = wrong.arguments, right.arguments
    changed = [key for key in {*before, *after} if before.get(key) != after.get(key)]
    if not _BAD_USE.search(error):
        return False
    if all(key not in before or key not in after for key in changed):  # missing, unknown or misnamed
        return any(key.lower() in error.lower() for key in changed)
    old, new = (repr(each.get(changed[0])) for each in (before, after))
    # 1.5 for 150 is another amount, but 2027-05-03 for 03-05-2027 is the same date.
    other_number = re.sub(r"[\d.]", "", old) == re.sub(r"[\d.]", "", new) and sorted(old) != sorted(new)
    return len(changed) == 1 and not other_number and not re.search("(?i)unknown|not found", error)


def _alike(word: str, other: str) -> bool:
    """Tell whether one word is the other misspelt or misplaced. Names that differ in a number are not."""
    if sorted(words(word)) == sorted(words(other)):
        return True
    word, other = (each.rstrip("/").rpartition("/")[2].lower() for each in (word, other))
    numbers = [re.findall(r"\d+", each) for each in (word, other)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    differing = [
        " ".join(w for w in words(a) if w not in words(b)) for a, b in ((word, other), (other, word))
    ]
    return not all(differing) or SequenceMatcher(None, differing[0], differing[1]).ratio() >= 0.75
