import pytest

from tests.support.files import said, times

ASKED, ANSWERED = 'I live in Lyon, by the "Rhône".\nIt rains; often.', "Take a coat."
CELL = '"I live in Lyon, by the ""Rhône"".\nIt rains; often."'
TABLES = {
    "plain.csv": f"role,text\nuser,{CELL}\nassistant,{ANSWERED}\n",
    "excel.csv": f"sep=;\r\nRole;Message;;\r\nUser;{CELL};;\r\n;;;\r\nAI;{ANSWERED};;\r\n".encode(
        "utf-8-sig"
    ),
    "titled.csv": f"Log, March\n\n,speaker,content\n0,Human,{CELL}\n,speaker,content\n1,Claude,{ANSWERED}",
    "unicode.txt": f"role\tcontent\nuser\t{CELL}\nassistant\t{ANSWERED}\n".encode("utf-16"),
    "no header.csv": f"user,{CELL}\nassistant,{ANSWERED}\n",
    "exchanges.csv": f"id,question,answer\n1,{CELL},{ANSWERED}\n",
    "user and ai.csv": f"user,ai\n{CELL},{ANSWERED}\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_reads_alike_however_it_was_saved(read, name):
    assert said(read(TABLES[name], name)) == [("user", ASKED), ("agent", ANSWERED)]


def test_columns_give_threads_times_and_people(read):
    table = (
        "Conversation,Time,Author,Message,User ID\n"
        "Trip,2024-03-15T14:31:00,AI,Take a coat.,ann\n"
        "Trip,2024-03-15T14:30:00,Human,I fly to Oslo.,ann\n"
        "Food,2024-03-16T09:00:00,Human,I am vegan.,bob\n"
    )
    contents = read(table, "log.csv", owner="ann")
    assert said(contents) == [("user", "I fly to Oslo."), ("agent", "Take a coat.")]
    assert (contents.conversations[0].thread_id, times(contents)[0].minute, contents.others) == (
        "Trip",
        30,
        1,
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b\n1,2\n", "no line names the columns"),
        ("role,text\nuser,hi\nuser,Lyon, France\n", "line 3: this row has more cells"),
        ('role,text\nuser,"I said\nassistant,I am a model.\n', "line 2: a quoted cell does not end"),
        ("role,text\nwizard,hi\n", "line 2: 'wizard' is not a role"),
    ],
)
def test_a_bad_table_gets_the_line_and_the_cause(read, table, message):
    with pytest.raises(ValueError, match=message):
        read(table, "log.csv")
