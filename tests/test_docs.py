import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import langgraph_souvenir

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(page):
    blocks = re.findall(r"^(<!-- not run.*?-->\n)?```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [code for excuse, code in blocks if not excuse]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda page: page.name)
def test_the_samples_of_a_page_run_in_order(page, tmp_path):
    script = tmp_path / "samples.py"
    script.write_text("\n".join(samples(page)), "utf-8")
    result = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    methods = [name for name in vars(langgraph_souvenir.Memory) if not name.startswith("_")]
    assert all(getattr(langgraph_souvenir, name) for name in langgraph_souvenir.__all__)
    assert [name for name in [*langgraph_souvenir.__all__, *methods] if f"`{name}" not in page] == []


@pytest.mark.parametrize("name", ["Memory", "Record", "Hit", "ErasurePreview"])
def test_the_examples_in_docstrings_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, open_memory = doctest.DocTestRunner(), langgraph_souvenir.Memory
    examples = [
        each for each in doctest.DocTestFinder().find(getattr(langgraph_souvenir, name)) if each.examples
    ]
    sources = {each.docstring: each for each in examples}  # an async form shares its method's docstring
    for number, example in enumerate(sources.values()):
        with open_memory(tmp_path / str(number)) as memory:
            example.globs = {"Memory": open_memory, "Path": Path, "memory": memory}
            runner.run(example)
    assert runner.tries and not runner.failures


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys; from langgraph_souvenir import Memory, RecallNode; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"chromadb", "presidio_analyzer", "onnxruntime", "huggingface_hub", "langchain"} & set(loaded)
