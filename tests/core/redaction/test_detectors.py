import random
import string

import pytest

from benchmarks.redaction.accuracy import souvenir
from benchmarks.redaction.cases import load
from langgraph_souvenir.core.redaction import DEFAULT_ENTITIES, Redactor

REDACTOR = Redactor()


def test_benchmark_targets():
    flags, cases = souvenir(), load("development", draws=2, seed=3)
    shares = {}
    for group in ("secrets", "personal", "harmless"):
        flagged = [flags(case) for case in cases if case.group == group]
        shares[group] = sum(flagged) / len(flagged)
    assert shares["secrets"] >= 0.98
    assert shares["personal"] >= 0.95
    assert shares["harmless"] <= 0.02


@pytest.mark.parametrize(
    ("template", "secret", "type"),
    [
        ("My password is {}, so try that.", "monkey", "PASSWORD"),
        ("The passphrase is {}.", "correct horse battery staple", "PASSWORD"),
        ("The password is {} and the username is bob1984.", "hunter2", "PASSWORD"),
        ("Le mot de passe Office365 est {}.", "chouette", "PASSWORD"),
        ("Le code de la porte, c’est le {}.", "4821", "PIN"),
        ("The PIN for my Visa ending 4242 is {}", "7310", "PIN"),
        ("Our wifi password, {}, never changes.", "tulip", "PASSWORD"),
        ("My Gmail password ({}) was leaked.", "tulip", "PASSWORD"),
        ("I changed the password from {0} to {0} yesterday", "tulip", "PASSWORD"),
        ("The old password was {0} and the new one is {0}.", "tulip", "PASSWORD"),
        ("The password is my dog's name, {}.", "tulip", "PASSWORD"),
        ("Bob: what's the wifi password?\nAnn: {}", "tulip", "PASSWORD"),
        ("The password was set to {} by the vendor.", "tulip", "PASSWORD"),
        ("Give the guests the password {} when they arrive.", "tulip", "PASSWORD"),
        ("Oh and {} is the admin password.", "tulip", "PASSWORD"),
        ("I typed {} in the password field", "tulip", "PASSWORD"),
        ("Das Passwort für den Router lautet {}.", "Tulpe1431", "PASSWORD"),
        ("Contraseña: {}", "tulip1431", "PASSWORD"),
        ("我的密码是{}。", "Tulip#1431", "PASSWORD"),
        ("nmcli dev wifi connect Cafe password {}", "tulip", "PASSWORD"),
        ("postgres://app:{}@db:5432/app", "p@ss-w0rd", "PASSWORD"),
        ("EMAIL_HOST_PASSWORD={}\nPORT=25", "tulip", "PASSWORD"),
        ('{{"log": "DB_PASSWORD={}\\nPORT=25"}}', "tulip42", "PASSWORD"),
        ("\x1b[32mpassword\x1b[0m: {}", "tulip42", "PASSWORD"),
        ("/items?access_token={}&page=2", "0f3a9c27" * 4, "TOKEN"),
        ("DD_API_KEY={}", "0f3a9c27" * 4, "DATADOG_KEY"),
        ("API_TOKEN={} # long", "Zk3jF9sLq2Xw8Rt5" * 40, "TOKEN"),
        ("Cookie: theme=dark; sid={}; lang=fr", "0f3a9c27" * 3, "COOKIE"),
        ('get(url, cookies={{"lang": "fr", "session": "{}"}})', "0f3a9c27" * 3, "COOKIE"),
        ('client.cookies.set("sid", "{}")', "0f3a9c27" * 3, "COOKIE"),
        ('client.cookies["sid"] = "{}"', "0f3a9c27" * 3, "COOKIE"),
        ('ShopClient(client_id, "{}")', "0f3a9c27" * 4, "SECRET"),
        ('start("{}")  # datadog', "0f3a9c27" * 4, "DATADOG_KEY"),
        ("The admin account uses {} for now.", "Tulip1431!", "PASSWORD"),
        ("IT reset it to {} but I can't log in.", "tulip1431", "PASSWORD"),
        ("{} opens the side door.", "4821", "PIN"),
        ("| host | password |\n|--|--|\n| db1 | {} |\n| db2 | expired |", "tulip", "PASSWORD"),
        ("user,password,role\nann,{},admin2024", "tulip42", "PASSWORD"),
        ("secret = process.env.JWT_SECRET || '{}';", "Tulip#1431", "SECRET"),
        ("Card {} 123, thanks", "2223 0031 2200 3222", "CREDIT_CARD"),
        ("IBAN {} BIC NWBKGB2L", "GB29 NWBK 6016 1331 9268 19", "IBAN_CODE"),
    ],
)
def test_only_the_secret_goes(template, secret, type):
    assert REDACTOR.redact(template.format(secret)) == template.format(f"[REDACTED:{type}]")


@pytest.mark.parametrize("length", [50, 90])
def test_a_list_of_keys_is_not_taken_for_wrapped_base64(length):
    rng = random.Random(0)
    keys = ["Zk3" + "".join(rng.choices(string.ascii_letters + string.digits, k=length)) for _ in range(12)]
    assert REDACTOR.redact("\n".join(keys)) == "\n".join(["[REDACTED:SECRET]"] * 12)


def test_every_item_of_a_list_goes():
    text = "Backup codes:\n1. 4821 7310\n2. 9a7c2-b04e1\nKeep them until 2031."
    assert not any(code in REDACTOR.redact(text) for code in ("4821", "7310", "9a7c2", "b04e1"))
    assert REDACTOR.redact(text).endswith("\nKeep them until 2031.")


@pytest.mark.parametrize(
    "text",
    [
        "def connect(\n    api_key,\n    flush_at=100,\n    host=None,\n):",
        "The lock timeout is 5000, and your order code is 558812.",
        "trouble is the password. My password, sadly, leaked.",
        "I lost my password, wallet, keys and phone.",
        "Bob: what's the wifi password?\nAnn: dunno",
        "Ich habe mein Passwort für server01 vergessen.",
        "1. **Secure Password Storage**\n2. **Password Hashing with Argon2**",
        "Never store plain-text passwords.\n- **Salting**: always use salts.",
        "    password = db.Column(db.String(120), nullable=False)",
        "return {'error': 'Invalid password'}, 401\n\n@app.route('/logout')",
        '<label for="password">Password:</label>',
        "- Password: Stored in the vault",
        "DB_PASSWORD=${DB_PASSWORD:?required}",
        'headers["Authorization"] = _basic_auth_str(user, word)',
        "ssh deploy@web01 fails since release-2024.",
        f'show("{"0f3a9c27" * 4}")  # datadog trace id',
        f"My key looks like tok_live_{'x' * 24}",
    ],
)
def test_nearness_alone_is_not_enough(text):
    assert REDACTOR.redact(text) == text


@pytest.mark.parametrize("secret", ["Copper_meadow4", "copper_meadow", "Secret_garden4", "COPPER_MEADOW"])
@pytest.mark.parametrize(
    "template",
    [
        "Connect to jdbc:mysql://db/app?user=svc&password={} and run it",
        "Server=db;User Id=svc;Password={};",
        "host=db user=svc password={} dbname=app",
        "db.password={}",
        "password = {}",
    ],
)
def test_a_password_may_look_like_an_identifier(template, secret):
    assert REDACTOR.redact(template.format(secret)) == template.format("[REDACTED:PASSWORD]")


@pytest.mark.parametrize(
    "text", ["connect(user=name, password=new_value)", "password = db_password", "?u=a&password=DB_PASSWORD"]
)
def test_a_variable_stays(text):
    assert REDACTOR.redact(text) == text


WITH_CONTACTS = Redactor(entities=[*DEFAULT_ENTITIES, "PHONE_NUMBER", "EMAIL_ADDRESS"])


def test_phones_and_addresses_cost_few_look_alikes():
    harmless = [case for case in load("development", draws=2, seed=3) if case.group == "harmless"]
    assert sum(bool(WITH_CONTACTS.scan(case.text)) for case in harmless) <= 0.02 * len(harmless)


def test_the_contacts_set():
    flags = souvenir(contacts=True)
    assert [
        case.text for case in load("contacts", draws=1) if flags(case) == (case.group == "harmless")
    ] == []


def test_a_field_may_name_a_phone_number():
    assert WITH_CONTACTS.redact("5550134", name="homePhone") == "[REDACTED:PHONE_NUMBER]"
    assert WITH_CONTACTS.redact("4155550134", name="order_id") == "4155550134"


def test_current_key_formats_need_no_telling_word():
    flags = souvenir()
    cases = [case for case in load("development") if case.kind == "vendor formats"]
    assert [case.text for case in cases if not flags(case)] == []
