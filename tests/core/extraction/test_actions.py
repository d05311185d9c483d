import json

import pytest

from langgraph_souvenir.core.extraction.actions import Action, failed, narrate

TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'host'"


def shell(command, output):
    return Action("bash", {"command": command}, output)


@pytest.mark.parametrize(
    "action",
    [
        Action("deploy", {}, "No.", is_error=True),
        Action("python", {"code": "go()"}, TRACEBACK),
        Action("get_order", {"id": 4}, "Error: no such order"),
        Action("run", {"cmd": ["ls", "x"]}, json.dumps({"exit_code": 2, "stdout": "", "stderr": "x?"})),
        Action("http", {}, json.dumps({"status": 503})),
        Action("slack", {}, json.dumps({"ok": False, "error": "not_in_channel"})),
        shell("./go", "oops\nExit code: 3"),
        shell("./go", "Exit code 127\na\nb\nc"),
        shell("./go", "Command failed with exit code 1"),
        shell("pytest", "=== 2 failed, 30 passed in 1.2s ==="),
        shell("pytest", "\x1b[31m=== 1 error in 0.1s ===\x1b[0m"),
        shell("pytest | tail", "3 passed, 1 failed\nExit code: 0"),
        shell("npx jest", "Tests:       1 failed, 4 passed, 5 total\nTime: 2 s"),
        shell("go test ./...", "--- FAIL: TestSum (0.00s)\nFAIL"),
        shell("cargo build", "error[E0432]: unresolved import `serde`"),
        shell("npx tsc", "src/a.ts(3,1): error TS2304: Cannot find name 'x'."),
        shell("npm ci", "npm ERR! code ERESOLVE"),
        shell("git push", "fatal: The current branch has no upstream branch."),
        shell("python x.py", "bash: python: command not found"),
        shell("cat x", "cat: x: No such file or directory"),
    ],
)
def test_failures_are_seen(action):
    assert failed(action)
    assert "which failed" in narrate(action)


@pytest.mark.parametrize(
    "action",
    [
        shell("pytest", "12 passed, 0 failed"),
        shell("pytest", "=== 5 passed, 2 xfailed in 1s ==="),
        shell("pytest -s", f"{TRACEBACK}\n=== 5 passed in 1s ==="),
        shell("cargo test", "test result: ok. 3 passed; 0 failed; 0 ignored"),
        shell("npx tsc", "Found 0 errors."),
        shell("./go", "ERROR: retrying\nExit code: 0"),
        shell("cat app.log", TRACEBACK),
        shell("cd logs && grep -r 'Error|x' . | head", "Error: disk full"),
        shell("git commit -m 'Fix 3 failed tests'", "[main 1a2b] Fix 3 failed tests\n 1 file changed"),
        shell("true", ""),
        Action("read_file", {"path": "ci.log"}, f"{TRACEBACK}\n1 failed\nExit code: 1"),
        Action("WebFetch", {"url": "u"}, "Error: 404 explained\nWhy\nHow\nIt is common."),
        Action("ask_docs", {}, "A ValueError is raised when 3 failed attempts are made."),
        Action("api", {}, json.dumps({"error": None, "errors": [], "data": 1})),
        Action("payment", {}, json.dumps({"id": 3, "status": "failed"})),
    ],
)
def test_talk_of_errors_is_no_failure(action):
    assert not failed(action)


def test_long_output_is_trimmed_to_its_telling_lines():
    noise = "collecting things\n" * 300
    text = narrate(shell("pytest", f"{noise}E   KeyError: 'host'\n{noise}=== 1 failed in 2s ==="))
    assert text == "Ran `pytest`, which failed: KeyError: 'host'\n=== 1 failed in 2s ==="


@pytest.mark.parametrize(
    "output", ["x" * 2_000_000, "a: " * 50_000, "1 a, " * 9000, "{" * 9000, "word\n" * 9000]
)
@pytest.mark.parametrize("is_error", [False, True])
def test_a_narration_is_short_whatever_came_back(output, is_error):
    text = narrate(Action("write", {"path": "a.py", "content": output}, output, is_error))
    assert len(text) <= 600
    assert "a.py" in text
