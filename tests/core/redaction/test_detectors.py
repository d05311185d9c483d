import pytest

from benchmarks.redaction.accuracy import souvenir
from benchmarks.redaction.cases import SETS, load
from langgraph_souvenir.core.redaction import Redactor

REDACTOR = Redactor()


@pytest.mark.parametrize("name", SETS)
def test_benchmark_targets(name):
    flags, cases = souvenir(), load(name, draws=2, seed=3)
    shares = {}
    for group in ("secrets", "personal", "harmless"):
        flagged = [flags(case) for case in cases if case.group == group]
        shares[group] = sum(flagged) / len(flagged)
    assert shares["secrets"] >= 0.95
    assert shares["personal"] >= 0.95
    assert shares["harmless"] <= 0.03


@pytest.mark.parametrize(
    ("template", "secret", "type"),
    [
        ("My password is {}, so try that.", "monkey", "PASSWORD"),
        ("The passphrase is {}.", "correct horse battery staple", "PASSWORD"),
        ("The password is {} and the username is bob1984.", "hunter2", "PASSWORD"),
        ("Le mot de passe Office365 est {}.", "chouette", "PASSWORD"),
        ("Le code de la porte, c’est le {}.", "4821", "PIN"),
        ("The PIN for my Visa ending 4242 is {}", "7310", "PIN"),
        ("postgres://app:{}@db:5432/app", "p@ss-w0rd", "PASSWORD"),
        ("EMAIL_HOST_PASSWORD={}\nPORT=25", "tulip", "PASSWORD"),
        ('{{"log": "DB_PASSWORD={}\\nPORT=25"}}', "tulip42", "PASSWORD"),
        ("\x1b[32mpassword\x1b[0m: {}", "tulip42", "PASSWORD"),
        ("/items?access_token={}&page=2", "0f3a9c27" * 4, "TOKEN"),
        ("DD_API_KEY={}", "0f3a9c27" * 4, "DATADOG_KEY"),
        ("API_TOKEN={} # long", "Zk3jF9sLq2Xw8Rt5" * 40, "TOKEN"),
        ("Cookie: theme=dark; sid={}; lang=fr", "0f3a9c27" * 3, "COOKIE"),
        ("Card {} 123, thanks", "2223 0031 2200 3222", "CREDIT_CARD"),
        ("IBAN {} BIC NWBKGB2L", "GB29 NWBK 6016 1331 9268 19", "IBAN_CODE"),
    ],
)
def test_only_the_secret_goes(template, secret, type):
    assert REDACTOR.redact(template.format(secret)) == template.format(f"[REDACTED:{type}]")
