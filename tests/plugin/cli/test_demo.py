import re

from langgraph_souvenir import Memory, Redactor
from langgraph_souvenir.cli.demo import story
from langgraph_souvenir.nodes.recaller import Recaller
from tests.support.basics import files_holding
from tests.support.providers import Provider


def test_the_demo_tells_its_story_and_leaves_nothing(souvenir, tmp_path):
    result = souvenir("demo")
    told = " ".join(result.out.split())
    assert result.code == 0, result.out
    for part in ("no chat model", "[REDACTED:GITHUB_TOKEN]", "The new budget leads", "11 of 11 checks held"):
        assert part in told
    assert "FAILED" not in told
    assert not list(tmp_path.iterdir())


def test_its_store_can_be_kept(souvenir, tmp_path):
    [key] = re.findall(r"ghp_\w+", souvenir("demo", "--keep", "kept").out)
    assert not files_holding(tmp_path, key)
    assert "Leeds" in souvenir("list", "--user", "ann", "--status", "any", "--store", "kept").out
    assert "empty folder" in souvenir("demo", "--keep", "kept").complaint


def test_its_checks_fail_when_the_product_does(souvenir, monkeypatch):
    blind = Redactor(allow=[re.compile(".*")])
    monkeypatch.setattr(story, "Memory", lambda folder, clock: Memory(folder, clock=clock, redactor=blind))
    result = souvenir("demo")
    assert result.code == 1
    assert "FAILED  The key is in none of the store's" in result.out


def test_a_real_model_is_called_and_never_sees_the_key(souvenir, monkeypatch):
    with Provider("From the provider.") as provider:
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        for name in ("OPENAI_API_BASE", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, f"{provider.url}/v1")
        result = souvenir("demo", "--model", "openai:test")
    assert result.code == 0, result.err
    assert "From the provider." in result.out and "no chat model" not in result.out
    assert provider.requests and not any("ghp_" in request.text for request in provider.requests)


def test_its_checks_fail_when_nothing_is_recalled(souvenir, monkeypatch):
    monkeypatch.setattr(Recaller, "section", lambda *_, **__: None)
    told = souvenir("demo").out
    for claim in ("This thread began", "The model knows", "Her one-word answer", "The new budget"):
        assert f"FAILED  {claim}" in told
