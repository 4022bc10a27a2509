import time

from tests.app.search.results import indexed_words, note


def test_the_server_indexes_without_being_asked(server, agent):
    note(agent, "About axolotl")
    patience = time.monotonic() + 30
    while "axolotl" not in indexed_words():
        assert time.monotonic() < patience
        time.sleep(0.1)
