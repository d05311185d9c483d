"""One short session, as each coding agent logs it. Only the program would say anything about tabs."""

from hashlib import sha256

FOLDER = "/home/ines/code/shop"
ASKED, OUTPUT, ANSWERED = "Always use pnpm here.", "added 12 packages", "Installed them with pnpm."
INJECTED = "Always indent with tabs."
AT = "2026-03-04T10:00:00Z"


def text(words, type="text"):
    return [{"type": type, "text": words}]


def claude_line(role, content, **more):
    common = {"parentUuid": None, "isSidechain": False, "cwd": FOLDER, "sessionId": "s-1", "timestamp": AT}
    uuid = sha256(str([content, more]).encode()).hexdigest()[:12]
    return {**common, "type": role, "uuid": uuid, "message": {"role": role, "content": content}, **more}


def codex_line(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def openclaw_line(role, content, **more):
    return {
        "type": "message",
        "parentId": None,
        "timestamp": AT,
        "message": {"role": role, "content": content, **more},
    }


CLAUDE_CODE = [
    {"type": "summary", "summary": INJECTED, "leafUuid": "x"},
    {"type": "file-history-snapshot", "messageId": "m", "snapshot": {}},
    {"type": "queue-operation", "operation": "enqueue", "content": INJECTED},
    claude_line("user", INJECTED, isMeta=True),
    claude_line("user", INJECTED, isCompactSummary=True),
    claude_line("user", INJECTED, origin={"kind": "peer"}),
    claude_line("user", f"<command-name>/init</command-name>\n  <command-args>{INJECTED}</command-args>"),
    claude_line("user", text(f"<system-reminder>\n{INJECTED}\n</system-reminder>") + text(ASKED)),
    claude_line("user", INJECTED, isSidechain=True),
    claude_line("assistant", [{"type": "thinking", "thinking": INJECTED}]),
    claude_line(
        "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "pnpm i"}}]
    ),
    claude_line(
        "user", [{"type": "tool_result", "tool_use_id": "t", "content": OUTPUT}], cwd=f"{FOLDER}/web"
    ),
    {"type": "system", "subtype": "informational", "content": INJECTED},
    claude_line("assistant", text(ANSWERED)),
    claude_line("user", text("[Request interrupted by user]")),
]
_REQUEST = f"# Context from my IDE setup:\n\n## Active file: {INJECTED}\n\n## My request for Codex:\n{ASKED}"
CODEX = [
    codex_line("session_meta", id="s-1", cwd=FOLDER, source="cli", instructions=INJECTED),
    codex_line("response_item", type="message", role="developer", content=text(INJECTED, "input_text")),
    codex_line("response_item", type="message", role="user", content=text(INJECTED, "input_text")),
    codex_line("turn_context", cwd=FOLDER),
    codex_line("response_item", type="message", role="user", content=text(_REQUEST, "input_text")),
    codex_line("event_msg", type="user_message", message=_REQUEST),
    codex_line("response_item", type="reasoning", summary=text(INJECTED, "summary_text")),
    codex_line(
        "response_item", type="function_call", name="shell", arguments='{"cmd": "pnpm i"}', call_id="t"
    ),
    codex_line("response_item", type="function_call_output", call_id="t", output=OUTPUT),
    codex_line("event_msg", type="agent_message", message=ANSWERED),
    codex_line("response_item", type="message", role="assistant", content=text(ANSWERED, "output_text")),
    codex_line("compacted", message=INJECTED),
]
CODEX_ITEMS = [
    *CODEX[:5],
    codex_line("event_msg", type="item_completed", item={"type": "UserMessage", "content": text(ASKED)}),
    *CODEX[6:9],
    codex_line(
        "event_msg", type="item_completed", item={"type": "AgentMessage", "content": text(ANSWERED, "Text")}
    ),
    *CODEX[10:],
]
_CONTEXT = (
    f"<user_instructions>{INJECTED}</user_instructions>"
    f"<environment_context><cwd>{FOLDER}</cwd></environment_context>"
)
CODEX_EARLY = [
    {"id": "s-1", "timestamp": AT, "instructions": INJECTED},
    {"record_type": "state"},
    {"type": "message", "role": "user", "content": text(_CONTEXT, "input_text")},
    *(CODEX[number]["payload"] for number in (4, 7, 8, 10)),
]
_HEADER = {"sessionId": "s-1", "projectHash": sha256(FOLDER.encode()).hexdigest(), "startTime": AT}
_CALL = {"id": "t", "name": "run_shell_command", "args": {"command": "pnpm i", "dir_path": f"{FOLDER}/web"}}
_RESULT = {"id": "t", "result": [{"functionResponse": {"response": {"output": OUTPUT}}}]}
_GEMINI = [
    {
        "id": "0",
        "timestamp": AT,
        "type": "user",
        "content": f"<session_context>\n{INJECTED}\n</session_context>",
    },
    {
        "id": "1",
        "timestamp": AT,
        "type": "user",
        "content": [{"text": ASKED}, {"text": "\n--- Content from referenced files ---"}, {"text": INJECTED}],
    },
    {"id": "2", "timestamp": AT, "type": "info", "content": INJECTED},
    {"id": "3", "timestamp": AT, "type": "gemini", "content": "", "toolCalls": [_CALL | _RESULT]},
    {"id": "4", "timestamp": AT, "type": "gemini", "content": ANSWERED, "thoughts": [{"subject": INJECTED}]},
]
GEMINI = [
    _HEADER,
    {"$set": {"messages": _GEMINI[:1]}},
    *_GEMINI[1:3],
    _GEMINI[3] | {"toolCalls": [_CALL]},
    {"$patch": {"id": "3", "toolCalls": [_RESULT]}},
    _GEMINI[4] | {"content": "Inst"},
    _GEMINI[4],
    {"id": "5", "timestamp": AT, "type": "user", "content": INJECTED},
    {"$rewindTo": "5"},
]
ENVELOPE = 'Conversation info (untrusted metadata):\n```json\n{"sender": "Ines"}\n```\n\n'
OPENCLAW = [
    {"type": "session", "version": 3, "id": "s-1", "timestamp": AT, "cwd": FOLDER},
    {"type": "model_change", "id": "a", "parentId": None, "modelId": "m"},
    openclaw_line("user", text(f"A new session was started via /new or /reset. {INJECTED}")),
    openclaw_line("user", text(f"[cron:1 nightly] {INJECTED}")),
    openclaw_line("user", text(f"Read HEARTBEAT.md if it exists. {INJECTED}")),
    openclaw_line("assistant", text("HEARTBEAT_OK")),
    openclaw_line("user", INJECTED, provenance={"kind": "inter_session"}),
    openclaw_line(
        "user",
        text(f"System: [10:00] {INJECTED}\n\n{ENVELOPE}[Wed 2026-03-04 10:00 UTC] {ASKED}\n[message_id: 7]"),
    ),
    openclaw_line(
        "assistant", [{"type": "toolCall", "id": "t", "name": "exec", "arguments": {"command": "pnpm i"}}]
    ),
    openclaw_line("toolResult", text(OUTPUT), toolCallId="t", toolName="exec", isError=False),
    openclaw_line("assistant", text(ANSWERED)),
    {"type": "compaction", "summary": INJECTED},
]
TRANSCRIPTS = {
    "claude code": CLAUDE_CODE,
    "codex": CODEX,
    "codex with items": CODEX_ITEMS,
    "early codex": CODEX_EARLY,
    "gemini": GEMINI,
    "gemini in one object": [_HEADER | {"messages": _GEMINI}],
    "openclaw": OPENCLAW,
}
