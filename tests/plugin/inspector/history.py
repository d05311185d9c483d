"""A year of one user's conversations, model-written, for the inspector's tests and its picture."""

from datetime import timedelta

from langgraph_souvenir import compaction_graph
from tests.support.basics import START, assistant, fake_key, user

USER = "maya@example.org"
# By day: what she said and what the assistant answered, in turns.
THREADS = {
    0: """Hi! My name is Maya. I live in Lyon, and I work at Brightwater as a data engineer.
        Nice to meet you, Maya. What are you working on?
        We are moving the billing pipeline from cron to Airflow. I prefer Python to Scala.
        Then the TaskFlow API will suit you: each step is a plain Python function.
        Always give me code examples before the explanation.
        Understood: code first, then the reasoning.
        The nightly invoice job takes four hours on Postgres. Where should I look first?
        Start with the query plan of the invoice join, which probably scans the whole payments table.""",
    18: """I'm vegetarian and I'm allergic to peanuts. Any quick dinner ideas?
        A chickpea and spinach curry takes twenty minutes and has no nuts in it.
        I love Lebanese food. I don't like coriander.
        Then try mujaddara: lentils, rice and fried onions, with parsley on top.
        I bought a cast iron pan yesterday. How do I season it?
        Rub it with a thin film of oil and bake it upside down for an hour at 230 degrees.
        My sister Leila is coming for dinner on Friday. Can I cook ahead?
        Mujaddara keeps well: make it on Thursday and fry the onions at the last moment.""",
    47: """I started running last month. I run three times a week.
        That is a good rhythm. Do you have a race in mind?
        I signed up for the Annecy half marathon. My left knee hurts after long runs.
        Keep long runs under twelve kilometres for now, and see a physiotherapist if the knee still hurts.
        I bought new trail shoes on Saturday. Are they fine on the road?
        For short runs, yes, but the soles will wear quickly on tarmac.
        What should I eat before a morning run?
        A banana or toast with jam, about an hour before you leave.""",
    83: """The Airflow deploy fails with a 401 from GitHub. The token is {key}
        That token has probably expired. Create a new one and keep it in the secrets backend.
        We decided to partition the payments table by month. My manager is Imani.
        Monthly partitions should let the invoice job skip most of the payments table.
        The invoice job now takes 25 minutes. Send the report to finance@brightwater.example please.
        I have drafted the report on the invoice job, with the timings before and after.
        Never deploy on Fridays.
        Noted: no deploys on Fridays.""",
    121: """I drive a Corolla. I'm planning a trip to Lisbon in September with Leila.
        Lisbon is a long drive from Lyon. A flight takes two and a half hours.
        I prefer trains to planes. I like small hotels with a garden.
        By train, go through Barcelona and Madrid, and allow two days each way.
        Book the hotel in Alfama with my card 4111 1111 1111 1111.
        I can't take payments, but the hotel in Alfama has rooms free from 9 to 14 September.
        I visited Porto two years ago. Is Sintra worth a day?
        Yes. Take the early train from Rossio and start with the Moorish castle.""",
    160: """I adopted a cat last week. My cat is called Miso.
        Congratulations! Give Miso one quiet room for the first few days.
        I'm learning Portuguese. I speak French and English.
        Your French will help with the vocabulary. The vowels are the hard part.
        I watched a documentary about fado yesterday. Who should I listen to?
        Begin with Amália Rodrigues, then Mariza and Carminho.
        I love fado. Which plants are dangerous for a cat?
        Lilies above all. Keep pothos and monstera out of reach too.""",
    205: """We came back from Lisbon yesterday. I loved the pastéis de nata in Belém.
        Welcome back! Did the train journey work out?
        It did. I lost my sunglasses in Sintra. I bought a tile painting in Alfama.
        A fair trade. Hang the tiles away from the cooker, as old glaze stains easily.
        Leila's birthday is on 12 November. What could I give her?
        Tickets for a fado concert would bring the trip back.
        I finished the Annecy half marathon in 2 hours 4 minutes. What next?
        Rest for two weeks, then work on your speed over ten kilometres.""",
    262: """Big news: I moved to Nantes. I work at Tidewell now.
        Congratulations on both! What will you build at Tidewell?
        We use Kafka and ClickHouse for the sensor data. My manager is Tomas.
        ClickHouse reads from Kafka directly, through a table engine and a materialised view.
        I sold the Corolla. I cycle to work every day.
        Nantes is a good city for that, and the path along the Erdre is flat.
        Call the removal firm on +33 6 12 34 56 78 about the missing box.
        I can't make calls, but here is a message that you can send to the removal firm.""",
    310: """The Kafka consumer lags by two hours every Monday. Any idea why?
        The weekend's sensor uploads probably arrive at once. Add partitions, and batch the inserts.
        We decided to keep raw sensor data for 90 days. The staging key is {key}
        A TTL clause on the ClickHouse table will drop older rows by itself.
        I joined a climbing gym on Tuesday. I like bouldering.
        Bouldering is kind to the knees, as long as you climb down rather than jump.
        I baked sourdough bread yesterday. Why was it so flat?
        The dough was probably overproofed. Shorten the second rise by an hour.""",
    362: """Leila is visiting Nantes next weekend. She loves seafood.
        The Talensac market is the place for seafood, and it has good vegetable stalls for you.
        I prefer quiet restaurants. My budget is 40 euros a head.
        Then look around the Graslin quarter, and book an early table.
        Perfect, thanks!
        Enjoy the weekend with Leila.""",
}


def live_a_year(memory, clock):
    for day, script in THREADS.items():
        clock.now = START + timedelta(days=day)
        if day in (83, 205, 310, 362):
            compaction_graph(memory).invoke({})
        lines = [line.strip().format(key=fake_key(day)) for line in script.splitlines()]
        memory.recall(lines[0], user_id=USER)
        messages = [(user, assistant)[n % 2](line, id=f"{day}.{n}") for n, line in enumerate(lines)]
        memory.observe(messages, user_id=USER, thread_id=f"day-{day}")
    memory.remember("Always copy reports to the team.", user_id=USER, kind="procedural", agent="planner")
    sensors = {"user_id": USER, "scope": "sensors"}
    memory.remember("The ingest service is written in Go.", metadata={"source": "wiki"}, **sensors)
    memory.remember("Staging is frozen for the audit.", expires_at=clock.now + timedelta(days=9), **sensors)
    memory.remember("The sensor API allows 600 requests a minute.", space="platform", agent="researcher")
    memory.remember("I prefer short answers.", user_id="tomas@example.org")
    clock.advance(minutes=20)
