import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.conversation import redact_messages

REDACTOR = Redactor()


def answered(question, answer, redactor=REDACTOR):
    return redact_messages(redactor, [AIMessage(question), HumanMessage(answer)])[1].content


@pytest.mark.parametrize(
    ("question", "template", "secret"),
    [
        ("What's your password?", "{}", "sunflower77"),
        ("What's your password?", "{}", "sunflower"),
        ("What’s the wifi password?", "it's {}, thanks", "marmalade"),
        ("What is your password?", "Sure, it is {}. Can you log in now?", "Copper_meadow4"),
        ("What is your passphrase?", "{}", "correct horse battery staple"),
        ("Thanks, Ann. Please enter your password.", "{}", "tulip"),
        ("Thanks! And the password?", "{}", "tulip"),
        ("Password:", "{}", "tulip"),
        ("I need the **database password** to go on.", "`{}`", "tulip"),
        ("What would you like your new password to be?", "let's go with {}", "tulip2031"),
        ("Which password did you try?", "I tried {} twice", "tulip2031"),
        ("Do you remember your password?", "I think it was {}", "tulip2031"),
        ("Could you give me your username and password?", "ann / {}", "tulip2031"),
        ("What are your credentials?", "user ann, {}", "tulip2031"),
        ("Please send:\n1. Your user name\n2. Your password\n\nThen I can log in.", "ann\n{}", "tulip2031"),
        ("Can you tell me the password for the router?", "{}", "48217310"),
        ("What's your PIN?", "{}", "4821"),
        ("Please type the verification code that we sent you.", "It's {}", "482 173"),
        ("And the CVV?", "{}", "123"),
        ("What is the door code?", "{}", "four eight two one"),
        ("Please paste your API key.", "{}", "0f3a9c27" * 4),
        ("Quel est votre mot de passe ?", "c'est {}", "chouette"),
        ("Merci de saisir votre code PIN.", "{}", "4821"),
        ("Wie lautet dein Passwort?", "{}", "tulpe1431"),
        ("¿Cuál es tu contraseña?", "es {}", "tulipan1431"),
    ],
)
def test_an_answer_to_a_request_for_a_secret_goes(question, template, secret):
    redacted = answered(question, template.format(secret))
    assert redacted in [template.format(f"[REDACTED:{type}]") for type in ("PASSWORD", "PIN", "SECRET")]
    assert answered(question, redacted) == redacted


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What's your username?", "sunflower77"),
        ("I'll reset your password. What's your username?", "sunflower77"),
        ("To reset your password, what is your username?", "sunflower77"),
        ("Which password manager do you use?", "Bitwarden"),
        ("Which account do you want to reset the password for?", "Gmail"),
        ("Where do you keep your password?", "Notion"),
        ("Did you change your password?", "Yes, on server01."),
        ("Did you change your password?", "Yes, in 2024."),
        ("What's your password?", "I forgot it"),
        ("What's your password?", "No way"),
        ("What's your password?", "dunno"),
        ("What's your password?", "cancel"),
        ("What's your password?", "It's in Keeper."),
        ("What's your password?", "Why?"),
        ("What's your password?", "I'd rather talk about order A1234567."),
        ("What's your password?", "book flights tomorrow"),
        ("What's your PIN?", "I lost it 3 weeks ago."),
        ("Never share your password.", "Understood"),
        ("Never share your password.", "Gotcha"),
        ("Your password has been reset. Anything else?", "Lyon"),
        ("Should I pin this version?", "2024"),
    ],
)
def test_other_answers_stay(question, answer):
    assert answered(question, answer) == answer


def test_the_question_may_come_from_an_earlier_call():
    (message,) = redact_messages(REDACTOR, [HumanMessage("sunflower77")], after="What's your password?")
    assert message.content == "[REDACTED:PASSWORD]"


def test_an_answer_in_blocks_or_through_a_tool():
    ask = AIMessage("", tool_calls=[{"name": "ask", "args": {"question": "Your PIN?"}, "id": "1"}])
    messages = [ask, ToolMessage("4821", tool_call_id="1"), AIMessage("And the password?")]
    messages.append(HumanMessage([{"type": "text", "text": "tulip"}]))

    assert [message.text for message in redact_messages(REDACTOR, messages)][1::2] == [
        "[REDACTED:PIN]",
        "[REDACTED:PASSWORD]",
    ]


def test_a_secret_goes_where_it_is_repeated():
    call = {"name": "type", "args": {"keys": "sunflower77"}, "id": "1"}
    messages = [
        HumanMessage("My password is sunflower77."),
        AIMessage("Typing sunflower77.", tool_calls=[call]),
    ]
    assert "sunflower77" not in repr(redact_messages(REDACTOR, messages))


def test_a_plain_word_stays_where_it_is_repeated():
    messages = [HumanMessage("POSTGRES_PASSWORD: postgres"), AIMessage("I started postgres.")]
    assert redact_messages(REDACTOR, messages)[1] is messages[1]


def test_an_allowed_answer_stays():
    assert answered("What's the password?", "demo1234", Redactor(allow=["demo1234"])) == "demo1234"


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("id", ["m2", None])
@pytest.mark.parametrize(("question", "secret"), [("Your password?", "sunflower77"), ("Your PIN?", "482173")])
def test_the_memory_never_stores_an_answer(memory, together, id, question, secret):
    asked, answer = AIMessage(question), HumanMessage(secret, id=id)
    first = [[asked, answer]] if together else [[asked], [answer]]
    for messages in [*first, [answer], [answer, AIMessage(f"I signed you in with {secret}.")]]:
        memory.observe(messages, user_id="ann", thread_id="1")

    stored = repr([record.text for record in memory.records(user_id="ann")])
    assert secret not in stored
    assert "signed you in with [REDACTED:" in stored
