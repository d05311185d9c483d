import pytest

from langgraph_souvenir.core.opt_outs import opt_out_in

CASES = {
    "turn": [
        "dont remember this, but im pregnant",
        "off the record: we are selling the company",
        "ne retiens pas ça : je suis enceinte",
        "I take lithium. Please don’t store that.",
        "My rent is 2,400 but I'd rather you didn't keep that.",
        "Keep this between us, I have a second job.",
        "i failed the bar exam (no need to remember it)",
        "I have a stalker, that shouldn't be saved anywhere",
        "leave this out of your notes: my son was expelled",
        "Je gagne 90k, ne le note pas stp.",
        "dont store my salary, its 90k",
        "I'm leaving my husband. That's not something I want stored.",
        "j'ai fait une fausse couche, n'en garde aucune trace",
        "Inutile de retenir ça, mais je divorce.",
        "I'm in debt, stop remembering my spending",
    ],
    "previous_turn": ["Please don't save that.", "oops, forget I said that", "ne retiens pas ça"],
    "next_turn": ["off the record", "don't remember what I say next", "Do not store the following:"],
    "rest_of_thread": [
        "From now on, don't save anything.",
        "turn off your memory please",
        f"This chat is private. {'And so on. ' * 40}",
    ],
    "thread": [
        "This chat is private",
        "do not remember this conversation",
        "Cette conversation est confidentielle.",
    ],
    None: [
        "I don't remember that.",
        "Don't you remember this?",
        "You didn't save that!",
        "You don't remember our conversation?",
        "Never store passwords in plain text.",
        "Don't forget that I'm away next week.",
        "Don't store it in localStorage.",
        "Don't log this error twice.",
        "Don't keep the whole file in memory.",
        "Make this method private.",
        "The app won't save it.",
        "This thread is leaking memory.",
        "How do I start a private chat on Telegram?",
        'Add a footer saying "This conversation is confidential".',
        "Fix this:\n```\n# don't save this\n```",
        "Je ne retiens pas ça facilement.",
        "Ne garde pas l'introduction.",
    ],
}


@pytest.mark.parametrize(("text", "reach"), [(text, reach) for reach in CASES for text in CASES[reach]])
def test_how_far_a_message_opts_out(text, reach):
    assert opt_out_in(text) == reach


def test_a_repeated_request_without_an_id_takes_back_one_turn(memory):
    for text in ("The boiler was serviced in May.", "My salary is 70k.", *["Don't save that."] * 2):
        memory.observe(text, user_id="ann", thread_id="1")
    stored = str([record.text for record in memory.records(user_id="ann")])
    assert "boiler" in stored and "70k" not in stored
