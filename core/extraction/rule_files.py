"""Standing rules to and from Markdown files such as AGENTS.md."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from langgraph_souvenir.core.text.terms import fold, words

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?=[\w#\"' -]+[:=]|\1).*?^\1[ \t]*$", re.DOTALL | re.MULTILINE
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
_ONLY_LINKS = re.compile(r"(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+|\[[^\]]*\]\(#[^)]*\)")
_SCOPE = re.compile(r"(?i)(?:never|always|avoid|do not|don.t|when|if|before|after|jamais|toujours|ne|si)\b")
_LITERAL = "rule"  # the language of a fence that holds one rule exactly
# Headings made of these words say nothing about where a rule applies.
_FILLER = """
agent agents ai and assistant best claude code coding consignes conventions copilot core de du et for general
generales guidance guide guidelines important instructions md misc notes other our overview practices
preferences principles project projet regles repo repository rules standards standing style the this tips
"""
_GENERIC = frozenset(_FILLER.split())
_TAG_LINE = re.compile(r"^ *</?\w[^<>\n]*> *$", re.MULTILINE)
_ABOUT_THE_FILE = re.compile(
    r"(?i)this (?:file|document) (?:provides|gives|contains) (?:guid|instruc)[^\n]{,120}"
)
_VERBS = """
add answer ask avoid be build call check choose cite commit create define delete document ensure explain fix
follow format handle implement import include install keep leave limit lint log make mark name open pass place
prefer prefix preserve put read regenerate remove reply respond return reuse review run search set sign start
test treat update use validate verify wrap write (?:ajout|evit|gard|lanc|prefer|utilis|verifi)e[rz]?
"""
_OPENING = r"(?:^|[.:;,)–—-] |\n)(?:(?:please|only|also|then) )?"
_FIRM = re.compile(
    rf"{_OPENING}(?:never|always|do not|don.t|no |important|critical|toujours|ne )|\b(?:must|jamais|doit)\b"
)
_INSTRUCTION = re.compile(rf"{_OPENING}(?:{'|'.join(_VERBS.split())}) |\bshould\b|\bcommands?:")


def parse_rules(markdown: str) -> list[str]:
    """Return one rule for each list item, paragraph or table row, led by the headings that it needs."""
    blocks = _blocks(_FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", markdown.removeprefix("\ufeff"))))
    titles = [block for block in blocks if block.tag == "h1"]
    sections: list[tuple[list[str], list[SyntaxTreeNode]]] = [([], [])]
    headings: dict[str, str] = {}
    for block in blocks:
        if block.type != "heading":
            sections[-1][1].append(block)
            continue
        headings = {level: name for level, name in headings.items() if level < block.tag}
        name = _line(block).strip("*_: ")
        if (titles != [block] or _SCOPE.match(name)) and not _GENERIC.issuperset(words(name)):
            headings[block.tag] = name
        sections.append((list(headings.values()), []))
    rules = (_under(names, rule) for names, section in sections for rule in _rules(section))
    return list(dict.fromkeys(rules))


def rule_importance(rule: str) -> float:
    """Rank firm instructions first and descriptions last; within each, short ones first, so that more fit.

    All stay below a rule that the user states in conversation.
    """
    prose = re.sub(r"`[^`]*`", "code", fold(rule.partition("```")[0]).replace("*", ""))
    rank = 0.85 if _FIRM.search(prose) else 0.75 if _INSTRUCTION.search(prose) else 0.4
    return round(rank - min(len(rule), 1500) / 5000, 3)


def format_rules(rules: Sequence[str]) -> str:
    """Return a Markdown list that `parse_rules` reads back as the same rules."""
    items = []
    for rule in dict.fromkeys(re.sub(r"\r\n?", "\n", rule).strip() for rule in rules):
        item = _item(rule)
        if rule and parse_rules(item) != [rule]:  # Markdown would read it as something else
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", rule))])
            item = _item(f"{fence}{_LITERAL}\n{rule}\n{fence}")
        items += [item] if rule else []
    return "# Rules\n\n" + "".join(items)


def _blocks(markdown: str) -> list["SyntaxTreeNode"]:
    """Parse the top-level blocks. Markdown inside tags such as <rules> is read as Markdown."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference"])
    blocks = []
    for block in SyntaxTreeNode(parser.parse(markdown)).children:
        is_wrapped = block.type == "html_block" and _TAG_LINE.match(block.content)
        blocks += _blocks(_TAG_LINE.sub("", block.content)) if is_wrapped else [block]
    return blocks


def _item(text: str) -> str:
    return "- " + text.replace("\n", "\n  ") + "\n"


def _rules(blocks: Sequence["SyntaxTreeNode"], in_item: bool = False) -> list[str]:
    """Read the rules in some blocks. Code joins the rule before it; a lead-in joins each item after it."""
    rules: list[str] = []
    previous = ""
    for block in blocks:
        if block.type == "fence" and block.info == _LITERAL:
            rules.append(block.content.removesuffix("\n"))
        elif block.type in ("fence", "code_block"):
            fence = block.markup or "```"
            code = f"{fence}{block.info}\n{block.content.rstrip()}\n{fence}"
            if block.content.strip():
                rules.append(f"{rules.pop()}\n{code}" if rules else code)
        elif block.type in ("bullet_list", "ordered_list"):
            items = [rule for item in block.children for rule in _rules(item.children, in_item=True)]
            rules += _led(rules.pop(), items, block, in_item) if rules and previous == "paragraph" else items
        elif block.type == "blockquote":
            rules += _rules(block.children)
        elif block.type == "table":
            rules += _rows(block)
        elif any(map(str.isalnum, line := _line(block))) and not _says_nothing(line):
            rules.append(f"{rules.pop()} {line}" if in_item and rules and previous == "paragraph" else line)
        else:
            continue
        previous = block.type
    return [rule for rule in rules if rule.strip()]


def _says_nothing(line: str) -> bool:
    return bool(_ONLY_LINKS.fullmatch(line) or _ABOUT_THE_FILE.fullmatch(line))


def _led(lead: str, items: list[str], block: "SyntaxTreeNode", in_item: bool) -> list[str]:
    """Join a list to the line above it, if that line introduces it."""
    label = lead.replace("**", "").rstrip(": ")
    is_label = lead.rstrip("*_").endswith(":") or (len(label.split()) <= 3 and not label.endswith((".", "!")))
    if not items or not is_label:
        needs_lead = in_item and items
        return [lead, *(f"{label.rstrip('.')}: {item}" if needs_lead else item for item in items)]
    if block.type == "ordered_list":  # steps mean little out of their order
        return [f"{label}: " + " ".join(f"({number}) {item}" for number, item in enumerate(items, 1))]
    return items if _GENERIC.issuperset(words(label)) else [f"{label}: {item}" for item in items]


def _rows(table: "SyntaxTreeNode") -> Iterator[str]:
    header, *rows = (
        [_line(cell) for cell in row.children] for part in table.children for row in part.children
    )
    for row in rows:
        yield "; ".join(
            f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=True) if cell
        )


def _line(block: "SyntaxTreeNode") -> str:
    """Return a block's own Markdown, on one line."""
    if block.type == "html_block":
        return " ".join(re.sub(r"</?\w[^<>]*>", " ", _COMMENT.sub("", block.content)).split())
    source = _TAG_LINE.sub("", block.children[0].content).strip() if block.children else ""
    return _CHECKBOX.sub("", " ".join(line.strip() for line in source.split("\n")))


def _under(headings: list[str], rule: str) -> str:
    said = set(words(rule))
    needed = [name for name in headings if _SCOPE.match(name) or not said >= set(words(name)) - _GENERIC]
    return f"{', '.join(needed)}: {rule}" if needed else rule
