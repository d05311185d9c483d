import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.extraction.rule_files import format_rules, parse_rules

FILE = """---
description: house rules
---
# Atlas

<!-- not a rule -->
Answer in French,
and keep it short.

## General guidelines
* [ ] Prefer `pathlib` to **os.path**.
1. Sign commits.

## Never
- Push to main

## Frontend
- Use pnpm.
- Naming:
  - kebab-case for files
  - PascalCase for components
- Keep the frontend small.

### Releases
To publish:
1. Tag
2. Push

Check with:
```sh
# not a heading
- not a bullet
```

## Tools
| Task | Command |
|---|---|
| Lint | `ruff check` |
"""
RULES = [
    "Answer in French, and keep it short.",
    "Prefer `pathlib` to **os.path**.",
    "Sign commits.",
    "Never: Push to main",
    "Frontend: Use pnpm.",
    "Frontend: Naming: kebab-case for files",
    "Frontend: Naming: PascalCase for components",
    "Keep the frontend small.",
    "Frontend, Releases: To publish: (1) Tag (2) Push",
    "Frontend, Releases: Check with:\n```sh\n# not a heading\n- not a bullet\n```",
    "Tools: Task: Lint; Command: `ruff check`",
]


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_a_file_is_read_rule_by_rule(text):
    assert parse_rules(text) == RULES


@pytest.mark.parametrize(
    "text", ["", "# Title\n\n---\n", "---\na: b\n---\n", "- \n- [Top](#top)", "![b](b.svg)"]
)
def test_a_file_may_hold_no_rule(text):
    assert parse_rules(text) == []


def test_a_ruler_at_the_top_is_not_front_matter():
    assert parse_rules("---\n- Be brief.\n\n---\n- Be kind.") == ["Be brief.", "Be kind."]


def test_rules_are_written_as_plain_bullets():
    assert format_rules(["Be brief.", " ", "Be kind."]) == "# Rules\n\n- Be brief.\n- Be kind.\n"
    assert parse_rules(format_rules(RULES)) == RULES


PARTS = [
    "a",
    "b c",
    " ",
    "\n",
    "\t",
    "#",
    "- ",
    "1. ",
    "```",
    "~~~",
    ">",
    "<!--",
    "<p>",
    "|",
    "---",
    ":",
    "[x] ",
    "é",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PARTS)).map("".join).map(str.strip).filter(bool), unique=True))
def test_any_rules_come_back_as_they_went(rules):
    assert parse_rules(format_rules(rules)) == rules
