"""Choosing and changing the embedder on the command line."""

ANN = ("--user", "ann")
STATEMENT, QUESTION = "Mein Sohn übt seit Herbst Klavier.", "Welches Instrument spielt mein Kind?"


def test_the_embedder_is_named_only_once(souvenir):
    assert souvenir("add", STATEMENT, *ANN, "--embeddings", "multilingual").code == 0
    assert "Klavier" in souvenir("recall", QUESTION, *ANN).out
    assert souvenir("doctor").code == 0


def test_a_converted_store_and_its_backup_open_without_being_told(souvenir):
    souvenir("add", STATEMENT, *ANN)
    assert souvenir("reembed", "--embeddings", "multilingual").code == 0
    assert "already" in souvenir("reembed", "--embeddings", "multilingual").out
    assert "Klavier" in souvenir("recall", QUESTION, *ANN).out
    souvenir("backup", "memory.jsonl.gz")
    assert souvenir("restore", "memory.jsonl.gz", "--store", "copy").code == 0
    assert "Klavier" in souvenir("recall", QUESTION, *ANN, "--store", "copy").out
