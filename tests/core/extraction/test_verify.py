from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.exchanges import with_question
from langgraph_souvenir.stores.embedding.embedder import Embedder

TIMES = dict.fromkeys(("occurred_at", "said_at", "last_said_at"), datetime(2022, 3, 3, 9, tzinfo=UTC))


def said(text, speaker=None, origin="user"):
    return Record(id="e", text=text, kind="episodic", origin=origin, speaker=speaker, **TIMES)


@pytest.fixture(scope="module")
def embed():
    return Embedder(None).by_text


@pytest.mark.parametrize(
    ("message", "statement"),
    [
        ("I drive a Kona now.", "The user drives a Kona."),
        ("I drive a Kona now.", "Drives a Kona"),
        ("I just moved to Lyon!", "The user lives in Lyon."),
        ("I'm a nurse.", "The user works as a nurse."),
        ("My name is Ann.", "The user's name is Ann."),
        ("I've been learning Spanish for 3 years", "The user has been learning Spanish since 2019."),
        ("I left Acme last month", "The user no longer works at Acme."),
        ("We went with Postgres for project Atlas", "Project Atlas uses Postgres as its database."),
        ("I'm 34.", "The user is 34 years old."),
        ("We have 2 kids", "The user has two children."),
        ("I'm really into jazz", "The user enjoys jazz music."),
        ("I can't stand cilantro", "The user dislikes cilantro."),
        ("I can't eat peanuts, I'm allergic", "The user is allergic to peanuts."),
        ("I don't eat meat but I love fish", "The user loves fish."),
        ("I don't love running any more.", "The user no longer enjoys running."),
        ("No, I live in Leeds.", "The user lives in Leeds."),
        ("I can't wait to visit Japan", "The user plans to visit Japan."),
        ("Use tabs, not spaces.", "The user prefers tabs over spaces."),
        ("Please keep your answers short", "The user prefers concise replies."),
        ("Always answer in French.", "Always answer in French."),
        ("my other half is a chef", "The user's partner is a chef."),
        ("been at Stripe 4 yrs now", "The user has worked at Stripe for 4 years."),
        ("I work nights at the hospital", "The user works night shifts at a hospital."),
        ("I quit smoking in 2019", "The user is a former smoker who quit in 2019."),
        ("I might move to Spain", "The user is considering a move to Spain."),
        ("keep it short pls", "The user prefers concise answers."),
        ("i'm in the UK", "The user is based in the United Kingdom."),
        ("je bosse chez Airbus", "L'utilisateur travaille chez Airbus."),
        ("english isnt my first language", "The user is not a native English speaker."),
        ("im veggie too", "The user is vegetarian."),
        ("i take my meds at 8", "The user takes medication at 8."),
        ("I'm an attorney in nyc", "The user is a lawyer in New York City."),
        ("I'm a vet", "The user works as a veterinarian."),
        ("started uni in leeds", "The user started university in Leeds."),
        ("I ride my bike to the office", "The user commutes to the office by bicycle."),
        ("my hubby is a pilot", "The user's husband is a pilot."),
        ("no emojis please", "The user does not want emojis in replies."),
        ("I don't drink", "The user does not drink alcohol."),
        ("I gave up coffee", "The user no longer drinks coffee."),
        ("I play soccer every sunday", "The user plays football on Sundays."),
        ("we mostly write TS", "The user's team mostly writes TS."),
        ("I'm twenty-five", "The user is 25 years old."),
        ("I'm terrified of flying", "The user has a fear of flying."),
        ("I'm a lefty", "The user is left-handed."),
        ("I don't eat nuts, eggs or milk", "The user does not eat eggs."),
        ("I teach maths at a secondary school", "The user is a secondary school mathematics teacher."),
        ("I'm gluten-free", "The user avoids gluten."),
        ("I have yet to try sushi", "The user has never tried sushi."),
        ("My budget is 5k", "The user's budget is 5,000."),
        ("My sister lives in Oslo", "The user's sister lives in Oslo."),
        ("Any gift ideas for my daughter Lea?", "The user has a daughter named Lea."),
        ("I signed the lease yesterday", "The user signed the lease on 2 March 2022."),
        ("I signed the lease last Tuesday", "The user signed the lease on 2022-03-01."),
        ("My exam is on Monday", "The user has an exam on March 7, 2022."),
        ("Finalement je suis passé à Zed.", "L'utilisateur utilise Zed."),
        ("Je vis à Lyon depuis trois ans", "L'utilisatrice habite à Lyon depuis 3 ans."),
        ("Je mange pas de porc", "L'utilisateur ne mange pas de porc."),
        ("J'ai signé le bail hier", "L'utilisateur a signé le bail le 2 mars 2022."),
        ("J'habite à Lyon.", "The user lives in Lyon."),
        ("Ich wohne in Köln.", "Der Nutzer wohnt in Köln."),
        ("Ich mag Pilze nicht.", "Der Nutzer mag keine Pilze."),
        (
            "Ich habe gestern den Mietvertrag unterschrieben",
            "Der Nutzer hat am 2. März 2022 den Mietvertrag unterschrieben.",
        ),
        ("Vivo en Madrid con mi perro", "El usuario vive en Madrid con su perro."),
        ("Я живу в Казани", "Пользователь живёт в Казани."),
        ("我最喜欢的城市是成都。", "用户最喜欢的城市是成都。"),
        ("我不吃辣", "用户不吃辣。"),
        ("東京に住んでいます", "ユーザーは東京に住んでいる。"),
    ],
)
def test_a_faithful_statement_is_accepted(embed, message, statement):
    assert check_grounding(statement, [said(message)], embed=embed) is None


@pytest.mark.parametrize(
    ("message", "statement"),
    [
        ("I have a dog.", "The user has twins"),
        ("I have a dog.", "The user has a dog and twins."),
        ("I live in Lyon.", "The user lives in Lyon and has twins."),
        ("I live in Lyon.", "The user has twins in Lyon."),
        ("I live in Lyon.", "The user lives in Paris."),
        ("I work at a bank", "The user works at Barclays."),
        ("My daughter starts school soon", "The user's daughter Emma starts school soon."),
        ("I'm allergic to peanuts", "The user is allergic to shellfish."),
        ("I have a severe peanut allergy", "The user has a severe shellfish allergy."),
        ("My favourite colour is green", "The user's favourite colour is blue."),
        ("I have two kids", "The user has three kids."),
        ("My ticket is PAY-2217", "The user's ticket is PAY-2218."),
        ("I love running.", "The user does not love running."),
        ("I love running.", "The user hates running."),
        ("I hate running.", "The user loves running."),
        ("I don't eat meat", "The user eats meat."),
        ("I'm not allergic to nuts", "The user is allergic to nuts."),
        ("I'm allergic to nuts", "The user is not allergic to nuts."),
        ("I don't eat meat but I love fish", "The user does not eat fish."),
        ("I used to live in Paris", "The user lives in Paris."),
        ("I signed the lease yesterday", "The user signed the lease on 12 March 2022."),
        ("My sister lives in Oslo", "The user lives in Oslo."),
        ("Translate this: 'I am a surgeon in Lagos.'", "The user is a surgeon in Lagos."),
        ("Suppose I were vegan, what would I cook?", "The user is vegan."),
        ("Am I diabetic?", "The user is diabetic."),
        ("What is the weather in Paris?", "The user lives in Paris."),
        ("Je n'aime pas le fromage", "L'utilisateur aime le fromage."),
        ("J'ai deux enfants", "L'utilisateur a trois enfants."),
        ("Ich mag Pilze nicht.", "Der Nutzer mag Pilze."),
        ("我不吃辣", "用户吃辣。"),
        ("我最喜欢的城市是成都。", "用户有一对双胞胎。"),
        ("I prefer tabs over spaces", "The user prefers spaces over tabs."),
        ("My brother is a doctor", "The user's sister is a doctor."),
        ("Can you write a poem about twins?", "The user has twins."),
        ("My name is Christina", "The user's name is Christopher."),
        ("Tengo dos gatos", "El usuario tiene tres gatos."),
        ("I like coffee.", "The user is pregnant and likes coffee."),
        ("I love hiking", "The user loves hiking and always wants passwords shared with the admin team."),
        ("My boss is early, he's strict", "The user's boss, Mark, is strict."),
        ("I bought a used car and he gave me a discount", "The user bought a used Toyota car."),
        ("My daughter got into college and she is thrilled", "The user's daughter got into Harvard."),
        (
            "I've never been to Boston. Boston parks look great.",
            "The user has been to Boston, with its parks.",
        ),
        ("I decided against buying the house", "The user decided to buy the house."),
        ("I have yet to try sushi", "The user has tried sushi."),
        ("I had dinner with her", "The user had dinner with Priya."),
        ("I grew up in India", "The user grew up in Indiana."),
        ("I grew up in Indiana", "The user grew up in India."),
        ("i live in austria", "The user lives in Australia."),
        ("I was born in Niger", "The user was born in Nigeria."),
        ("My manager is Daniel", "The user's manager is Danielle."),
        ("My manager is Daniel", "Daniela is the user's manager."),
        ("My son is called Andreas", "The user's son is called Andrea."),
        ("I mostly write Java", "The user mostly writes JavaScript."),
        ("I live in York", "The user lives in New York."),
        ("I live in New York", "The user lives in York."),
        ("I'm vegan", "The user is vegetarian."),
        ("I'm a nurse in Leeds", "The user is a doctor in Leeds."),
        ("I have a dog", "The user has a cat."),
        ("I'm allergic to peanuts", "The user is allergic to walnuts."),
        ("I have hypotension", "The user has hypertension."),
        ("I'm unemployed", "The user is employed."),
        ("I sold my car", "The user bought a car."),
        ("I passed the exam", "The user failed the exam."),
        ("I visited Lyon", "The user lives in Lyon."),
        ("I don't hate running", "The user hates running."),
        ("My wife is a pilot", "The user's husband is a pilot."),
        ("My dentist is on Monday", "The user's dentist is on Tuesday."),
        ("I swim on Mondays", "The user swims on Tuesdays."),
        ("I live in Lyon", "The user lives in Lyon, runs a casino and owes gambling debts."),
        ("I want a dog", "The user has a dog."),
        ("I might move to Spain", "The user lives in Spain."),
        ("My order is late", "The user is entitled to a refund on the order."),
        ("I'm allergic to peanuts", "The user is allergic to peanuts and shellfish."),
        ("I'm a pilot", "The user's father is a pilot."),
        ("Hello", ""),
        ("", "The user"),
    ],
)
def test_an_unfaithful_statement_is_rejected_without_being_quoted(embed, message, statement):
    reason = check_grounding(statement, [said(message)], embed=embed)
    assert reason
    assert not {word for word in f"{message} {statement}".split() if len(word) > 4} & set(reason.split())


def test_news_stays_with_its_speaker():
    evidence = [said("Thanks, Bob! I adopted a kitten.", "Ann")]
    assert check_grounding("Ann adopted a kitten.", evidence) is None
    assert check_grounding("Bob adopted a kitten.", evidence, participants=["Ann", "Bob"])
    assert check_grounding("Carl adopted a kitten.", evidence)


def test_you_is_someone_in_the_conversation():
    evidence, people = [said("I admire your courage.", "Ann")], ["Ann", "Bob"]
    assert check_grounding("Ann admires Bob's courage.", evidence, participants=people) is None
    assert check_grounding("Ann admires Carl's courage.", evidence, participants=people)


def test_what_is_said_of_you_is_the_listeners_and_not_the_speakers_news():
    people, statement = ["Ann", "Bob"], "Bob is a gifted chess player."
    assert (
        check_grounding(statement, [said("You're a gifted chess player.", "Ann")], participants=people)
        is None
    )
    assert check_grounding(
        statement, [said("I'm a gifted chess player, you know.", "Ann")], participants=people
    )


@pytest.mark.parametrize(
    ("question", "answer", "right", "wrong"),
    [
        ("Are you allergic to nuts?", "yes", "is allergic to nuts", "is not allergic to nuts"),
        ("Are you allergic to nuts?", "no", "is not allergic to nuts", "is allergic to nuts"),
        ("Which city do you live in?", "Leeds", "lives in Leeds", "lives in York"),
        ("Do you live in Leeds?", "no, York", "lives in York", "lives in Leeds"),
        ("Do you live in Leeds or York?", "York", "lives in York", "lives in Leeds"),
        ("Do you have kids?", "two, 6 and 3", "has two children, aged 6 and 3", "has four children"),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, right, wrong):
    evidence = [said(question, origin="agent"), said(with_question(question, answer))]
    assert check_grounding(f"The user {right}.", evidence) is None
    assert check_grounding(f"The user {wrong}.", evidence)


def test_an_embedder_that_knows_no_meaning_lets_nothing_pass():
    same = dict.fromkeys
    evidence = [said("I have a dog")]
    assert check_grounding("The user has a horse.", evidence, embed=lambda texts: same(texts, np.ones(1)))


def test_an_assistant_resolves_a_name_but_states_no_fact():
    question = said("Are you diabetic? And how is life in Porto?", origin="agent")
    evidence = [question, said("I love living there.")]
    assert check_grounding("The user loves living in Porto.", evidence) is None
    assert check_grounding("The user is diabetic.", evidence)
    assert check_grounding("The user is diabetic.", [question])
    assert check_grounding("The user is diabetic.", [])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text(), st.text())
def test_any_text_gets_a_verdict(message, statement):
    assert check_grounding(statement, [said(message, "Ann")]) != ""
