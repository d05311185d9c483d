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
from langgraph_souvenir.core.extraction.candidates import Candidate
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
_CHANGING_VERBS = """
add alter apply authenticate build chmod chown clean clear config configure connect copy cp create delete
disable edit enable export fix generate grant init insert install kill ln login migrate mkdir move mv patch
pull rebase refresh remove rename replace reset restart rm sed set source start stop sync touch uninstall
unlock up update upgrade write
"""
_CHANGES = frozenset(_CHANGING_VERBS.split())
_NARROWING = re.compile(r"-k|-m|-t|--(?:deselect|ignore|skip|grep|lf|co)\b.*|\|\||[^-=]*(?:/|::|test)[^=]*")


def find_lessons(actions: Sequence[Action]) -> list[tuple[Candidate, tuple[int, ...]]]:
    """Each lesson, with the indexes of the failure, the fixes and the success that it rests on."""
    errors = [_signature(action) if failed(action) else None for action in actions]
    tasks = [_task(action) for action in actions]
    lessons: dict[str, tuple[Candidate, tuple[int, ...]]] = {}
    for start, error in enumerate(errors):
        if error is None:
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
            how = f' with "{error}"' if error else ""
            text = f"When {call(actions[start])} fails{how}, this fixed it: {remedy}."
            lesson = Candidate(text=text, kind="procedural", category="lesson", importance=0.7)
            lessons.setdefault(text, (lesson, evidence))
    return list(lessons.values())


def _by_another_call(
    actions: Sequence[Action], start: int, worked: list[int], error: str
) -> tuple[str, tuple[int, ...]]:
    """The remedy and its evidence, when the call that worked is not quite the one that failed."""
    for success in worked:
        corrected = _corrects(actions[start], actions[success], error)
        if corrected or _same_job(actions[start], actions[success]):
            steps = _fixes(actions, [index for index in worked if index < success], error, corrected)
            remedies = [_step(actions[index]) for index in steps]
            if remedies := remedies + ([f"use {call(actions[success])}"] if corrected else []):
                return ", then ".join(remedies), (start, *steps, success)
    return "", ()


def _same_job(one: Action, other: Action) -> bool:
    """One command, with more or fewer arguments: `pytest` and `pytest tests/`."""
    short, long = sorted((_task(one), _task(other)), key=len)
    return bool(command(one)) and not only_reads(other) and long[: len(short)] == short


def _signature(action: Action) -> str:
    """The error without what changes from run to run, and without any prose that follows it."""
    line = _VOLATILE.sub("", error_line(action))
    return clipped(" ".join(next(iter(sentences(line)), "").replace('"', "'").split()), 160)


def _task(action: Action) -> tuple[str, ...]:
    """The tool, then the words of its command or of its arguments."""
    if line := command(action):
        return (action.tool, *_DRESSING.sub("", line).split())
    pairs = sorted((str(key), str(value)[:2000]) for key, value in action.arguments.items())
    return (action.tool, *(word for key, value in pairs for word in (f"--{key}", *value.split())))


def _fixes(
    actions: Sequence[Action], between: list[int], error: str, related_only: bool = False
) -> list[int]:
    """The steps that changed something; of those, the ones that name what the error names, if any do."""
    named = set(terms(error)) - {"error", "fail", "file", "py", "python", "test", "run", "modul", "name"}
    changes, related = [], []
    for index in between:
        action = actions[index]
        if only_reads(action):
            continue
        if any(name in _step(action).lower() for name in named if len(name) > 2):
            related.append(index)
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", action.tool)
        if command(action) or _CHANGES.intersection(words(name)):
            changes.append(index)
    if related_only or _PASSING_TROUBLE.search(error):
        return related[-_MAX_FIXES:]
    sure = [index for index in changes if _CHANGES.intersection(words(_step(actions[index])))]
    return (related or sure or changes)[-_MAX_FIXES:]


def _step(action: Action) -> str:
    """A fix in a few words. An edit is told by its file, and by its change if that is short."""
    arguments = action.arguments
    path = next((arguments[key] for key in _PATH_KEYS if key in arguments), None)
    if command(action) or path is None or not re.search("edit|write|replace|patch|create", action.tool, re.I):
        return f"run {call(action, 60)}"
    old, new = (
        next((str(arguments[k]) for k in arguments if k.startswith(age)), "") for age in ("old", "new")
    )
    short = old and new and len(old + new) <= 160 and "\n" not in old + new
    return f"edit `{clipped(str(path), 120)}`" + (f" (`{old.strip()}` to `{new.strip()}`)" if short else "")


def _corrects(wrong: Action, right: Action, error: str) -> bool:
    """Whether the second call is the first one put right, rather than another task."""
    before, after = _task(wrong)[1:], _task(right)[1:]
    if wrong.tool != right.tool or before == after or (only_reads(right) and not only_reads(wrong)):
        return False
    removed = [word for word in before if word not in after]
    added = [word for word in after if word not in before]
    kept = len(before) - len(removed)
    if tests_failed(wrong):  # other tests that pass, or fewer, mend nothing
        own = after[after.index(before[0]) :] if before and before[0] in after else after
        return not removed and not any(_NARROWING.fullmatch(word) for word in added if word in own)
    if not removed:  # an option or a wrapper was missing; `pip install x` is no way to run `x`
        return not command(right) or not _CHANGES.intersection(added) or "&&" in added
    if len(removed) > max(3, kept) or len(added) > len(removed) + 3:
        return False
    if command(wrong) and removed == [before[0]]:  # another program for the same job
        return before[0] in error and (kept > 0 or _alike(before[0], after[0]))
    if all(word.startswith("-") or any(_alike(word, other) for other in added) for word in removed):
        return kept > 0 and not _PASSING_TROUBLE.search(error)
    if command(wrong):
        return kept >= 2 and bool(_BAD_USE.search(error)) and all(word in error for word in removed)
    changed = [key for key, value in wrong.arguments.items() if right.arguments.get(key) != value]
    shapes = [re.sub(r"\d", "0", " ".join(each)) for each in (removed, added)]
    next_id = shapes[0] == shapes[1] and not shapes[0].isdigit()
    other_thing = next_id or re.search("(?i)unknown|not found", error)
    return len(changed) == 1 and bool(_BAD_USE.search(error)) and not other_thing


def _alike(word: str, other: str) -> bool:
    """The same thing misspelt or misplaced. Names that differ in a number are different things."""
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
