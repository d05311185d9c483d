import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.extraction.rule_files import format_rules, parse_rules, rule_importance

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


def test_markdown_inside_tags_is_read_and_the_files_own_blurb_is_not():
    text = (
        "This file provides guidance to coding agents in this repository.\n\n"
        "<style_rules>\n- Work in `apps/<name>`.\n- Sign commits.\n\nBe brief.\n</style_rules>\n"
    )
    assert parse_rules(text) == ["Work in `apps/<name>`.", "Sign commits.", "Be brief."]


def test_firm_instructions_come_first_and_descriptions_last():
    firm = ["Never: Push to main", "**Changelog**: It is generated. Do not edit it.", "Ids must be strings."]
    plain = ["Frontend: Use pnpm.", "If the schema changes, run `make types`.", "Commands: ```sh\nmake\n```"]
    descriptions = ["The proxy never writes.", "Layer: API; Technology: Flask", "`bin/` holds the scripts"]
    ranks = [[rule_importance(rule) for rule in rules] for rules in (firm, plain, descriptions)]
    assert 0.9 > min(ranks[0]) > max(ranks[1]) and min(ranks[1]) > max(ranks[2]) > 0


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
