"""Telling what a person typed from what an agent's program, its harness, wrote in their turn."""

import re

# Harnesses wrap what they add in elements such as <system-reminder> or <environment_context>.
_NAME = r"[a-z]++(?:[-_][a-z0-9]++)++|INSTRUCTIONS|skill|permissions"
_OPENING = re.compile(rf"(?:^|(?<=>))[ \t]*+<({_NAME})(?: [^<>\n]*+)?>|<(system-reminder)>", re.MULTILINE)
_CLOSING = re.compile(rf"</({_NAME})[ >]")
# OpenClaw's labelled blocks: a line, then JSON in a fence or prose up to an empty line.
_CONTEXT_BLOCK = re.compile(
    r"^[^\n]{0,100}(?:\(untrusted[^()\n]*\):|\(context\):|⟦openclaw:ctx⟧)[ \t]*\n"
    r"(?:```json\n.*?(?:^```$|\Z)|.*?(?:\n\n|\Z))"
    r"|^<<<BEGIN_(\w+)>>>.*?(?:^<<<END_\1>>>|\Z)",
    re.MULTILINE | re.DOTALL,
)
# Whole lines: "[Request interrupted by user]", "[message_id: 7]", "System: [12:00] Exec finished".
_NOTICE = re.compile(
    r"^(?:\[(?!REDACTED)[A-Za-z][\w-]*+:? [^\[\]\n\"]*+\]|System(?: \(untrusted\))?: (?:\[|Please continue).*"
    r"|Context:(?=\n<))[ \t]*$",
    re.MULTILINE,
)
_STAMP = re.compile(r"\A\[[^\[\]\n]{0,200}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,20}\] *")
# What comes after this line is the user's; what comes after these is not.
_REQUEST = re.compile(r"^## My request(?: for \w+)?:[ \t]*$|^\[Current message[^\]\n]*\]$", re.MULTILINE)
_APPENDIX = re.compile(
    r"^(?:--- Content from referenced |Untrusted context \(metadata|Context: ⟦openclaw:ctx⟧)", re.MULTILINE
)
# Prompts that a harness sends with no mark but their words.
_PROMPT = re.compile(
    r"/[\w:-]+(?:\s|\Z)|\[(?:cron:|Subagent |System Message\]|Inter-session |Internal task |OpenClaw )"
    r"|# AGENTS\.md instructions|Caveat: The messages below|This session is being continued from"
    r"|(?:Stop|\w+Tool\w+) hook feedback|Base directory for this skill"
    r"|Another (?:language model|Claude session)"
    r"|Read HEARTBEAT\.md|Pre-compaction memory flush|An async command |A scheduled reminder has been"
    r"|Continue (?:from )?where you left off|This is the Gemini CLI\."
    r"|(?m:.{0,20000}?^A new session was started via)",
    re.DOTALL,
)


def typed_words(text: str) -> str:
    """Return the part of a user's turn that the user typed, which may be nothing."""
    text = _APPENDIX.split(_REQUEST.split(text)[-1], maxsplit=1)[0]
    text = _without_elements(_NOTICE.sub("", _CONTEXT_BLOCK.sub("", text))).strip()
    text = _STAMP.sub("", text)
    return "" if _PROMPT.match(text) else text


def _without_elements(text: str) -> str:
    last_closed = {match[1]: match.start() for match in _CLOSING.finditer(text)}
    kept, position = [], 0
    for opening in _OPENING.finditer(text):
        name = opening[1] or opening[2]
        if opening.start() >= position and last_closed.get(name, 0) >= opening.end():
            kept.append(text[position : opening.start()])
            closing = re.compile(f"</{name}(?:>| [^>]*>?)").search(text, opening.end())
            position = closing.end() if closing else len(text)
    return "".join([*kept, text[position:]])
