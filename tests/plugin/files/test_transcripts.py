import json

import pytest

from langgraph_souvenir.files.readers.agents import project_name
from langgraph_souvenir.files.readers.harness import typed_words
from langgraph_souvenir.files.reading import read_file
from tests.support import transcripts as t
from tests.support.files import REDACT, lines, said, write_all, zipped

SESSION = [("user", t.ASKED), ("tool", t.OUTPUT), ("agent", t.ANSWERED)]


@pytest.mark.parametrize("save", [lines, json.dumps], ids=["lines", "list"])
@pytest.mark.parametrize("agent", t.TRANSCRIPTS)
def test_only_the_conversation_is_read(read, agent, save):
    contents = read(save(t.TRANSCRIPTS[agent]), "session.jsonl")
    [session] = contents.conversations
    [call] = [call for message in session.messages for call in message.calls]
    assert said(contents) == SESSION
    assert (session.thread_id, session.scope) == ("s-1", "shop")
    assert "pnpm i" in call["args"].values() and call["id"] == session.messages[-2].call_id
    assert all(str(message.at.date()) == "2026-03-04" for message in session.messages)
    assert contents.tally.skipped


def test_every_skipped_line_is_counted(read):
    assert read(lines(t.CLAUDE_CODE)).tally.skipped == {
        "log lines that are not messages": 5,
        "messages written by the agent's program": 5,
        "lines of subagents": 1,
    }


def test_a_session_goes_on_after_a_cut_line(read):
    contents = read(
        lines(t.CLAUDE_CODE[:8]) + lines(t.CLAUDE_CODE[7:8])[:70] + "\n" + lines(t.CLAUDE_CODE[8:])
    )
    assert said(contents) == SESSION and contents.fault is None
    assert contents.tally.skipped["broken lines"] == 1


def test_codex_context_is_not_the_users_even_if_the_user_typed_nothing(read):
    log = [*t.CODEX[:4], t.codex_line("event_msg", type="user_message", message=""), *t.CODEX[6:]]
    assert said(read(lines(log))) == SESSION[1:]


def test_words_typed_during_a_turn_are_read(read):
    def queued(prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, **more}
        return t.claude_line("attachment", None, message=None, attachment=attachment)

    log = [queued(t.ASKED, commandMode="prompt"), queued(t.INJECTED, commandMode="task-notification")]
    assert said(read(lines(log))) == SESSION[:1]


@pytest.mark.parametrize(
    "log",
    [
        [t.codex_line("session_meta", id="s", source={"subagent": "review"}), *t.CODEX[1:]],
        [t.GEMINI[0] | {"kind": "subagent"}, *t.GEMINI[1:]],
    ],
)
def test_a_subagents_task_is_not_the_users(read, log):
    with pytest.raises(ValueError, match=r"no messages.*Skipped: .*lines of subagents"):
        read(lines(log))


def test_a_folder_or_zip_of_sessions_is_read_without_the_agents_own_notes(tmp_path, read):
    files = {
        "projects/shop/s-1.jsonl": lines(t.CLAUDE_CODE),
        "projects/shop/s-1/subagents/agent-1.jsonl": lines(
            [t.claude_line("user", t.INJECTED, isSidechain=True)]
        ),
        "projects/shop/memory/MEMORY.md": t.INJECTED,
        "projects/blog/s-2.jsonl": lines([t.claude_line("user", "Drafts go in /wip.", cwd="C:\\code\\blog")]),
        "history.jsonl": lines([{"display": t.ASKED}]),
    }
    folder = read_file(write_all(tmp_path / ".claude", files), REDACT)
    archive = read(zipped({f".claude/{name}": content for name, content in files.items()}), "claude.zip")
    for contents in (folder, archive):
        assert sorted(said(contents)) == sorted([*SESSION, ("user", "Drafts go in /wip.")])
        assert {session.scope for session in contents.conversations} == {"shop", "blog"}
        assert contents.tally.skipped["other files"] == 2


def test_a_damaged_session_is_named_and_the_others_are_read(tmp_path):
    files = {"a.jsonl": lines(t.CODEX).encode() + b"\xc3", "b.jsonl": lines(t.CLAUDE_CODE)}
    contents = read_file(write_all(tmp_path, files), REDACT)
    assert said(contents) == SESSION and "a.jsonl: this is not UTF-8" in contents.tally.warnings[0]


def test_a_gemini_project_is_found_beside_the_session_or_else_kept_apart(tmp_path, read):
    log = lines(t.GEMINI[:3])
    unknown = read(log)
    assert unknown.conversations[0].scope.startswith("gemini-")
    assert unknown.conversations[0].scope in unknown.tally.warnings[0]
    write_all(tmp_path, {"tmp/my-shop/.project_root": "/srv/My Shop\n"})
    assert read(log, "tmp/my-shop/chats/session-1.jsonl").conversations[0].scope == "My Shop"


def test_other_people_who_write_to_openclaw_are_not_the_user(read):
    def sent(words, **about):
        return t.openclaw_line("user", f"Sender ⟦openclaw:ctx⟧\n```json\n{json.dumps(about)}\n```\n{words}")

    in_group = [
        sent("I am vegan.", sender="Bob", is_group_chat=True),
        t.openclaw_line("assistant", "Noted, Bob."),
    ]
    assert said(read(lines([*t.OPENCLAW, *in_group]))) == SESSION
    both = lines([*t.OPENCLAW, sent("I am vegan.", sender="Bob")])
    with pytest.raises(ValueError, match="2 separate histories: 'Ines', 'Bob'"):
        read(both)
    assert said(read(both, pick="Ines")) == SESSION


@pytest.mark.parametrize(
    ("folder", "scope"),
    [
        ("/home/ines/code/shop/", "shop"),
        ("C:\\Users\\Ines\\My Shop", "My Shop"),
        ("/app", "app"),
        ("/code/shop/.claude/worktrees/fix-1", "shop"),
        *((home, None) for home in ("/home/ines", "C:\\Users\\Ines", "/root", "/", None)),
        ("/home/ines/.openclaw/workspace", None),
    ],
)
def test_the_scope_is_the_name_of_the_projects_folder(folder, scope):
    assert project_name(folder) == scope


@pytest.mark.parametrize(
    "words",
    [
        "<private>My salary is low.</private>",
        "<date-picker> is broken on Safari.",
        "Wrap it in <my-card>text</my-card> instead.",
        "/etc/hosts is wrong.",
        "It fails:\n<div>\n[1, 2]\n</div>",
        "Use this config:\n[tool.ruff]\nline-length = 110",
        "Context:\nI run a bakery.",
        "My setup\nSystem: Ubuntu 24.04",
    ],
)
def test_what_only_looks_like_a_harness_is_kept(words):
    assert typed_words(words) == words
