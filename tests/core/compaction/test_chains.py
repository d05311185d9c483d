import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.compaction.chains import episode_chains
from langgraph_souvenir.core.records import Record
from tests.support.basics import day


def episode(position, thread="t", number=0, user_id="ann"):
    times = dict.fromkeys(("occurred_at", "said_at", "last_said_at"), day(number))
    whose = {"thread_id": thread, "user_id": user_id, "position": position}
    return Record(id=str(position), text="Words.", kind="episodic", origin="user", **times, **whose)


def test_a_thread_is_cut_where_its_topic_turns():
    episodes = [episode(n) for n in range(18)]
    vectors = {each.id: np.eye(2)[int(each.position >= 10)] for each in episodes}
    assert [len(chain) for chain in episode_chains(episodes, vectors)] == [10, 8]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 4), st.sampled_from("xy"), st.integers(1, 30)))
)
def test_chains_are_small_and_of_one_user_and_a_rerun_cuts_the_same(stretches):
    places = [place for *place, length in stretches[:12] for _ in range(length)]
    episodes = [episode(n, *place) for n, place in enumerate(places)]
    random = np.random.default_rng(0)
    vectors = {each.id: random.standard_normal(4) for each in episodes}
    chains = list(episode_chains(episodes, vectors))
    assert all(4 <= len(chain) <= 12 and len({each.user_id for each in chain}) == 1 for chain in chains)
    assert len(episodes) - sum(map(len, chains)) <= 2 * 3
    for done in range(len(chains) + 1):
        archived = {each.id for chain in chains[:done] for each in chain}
        again = episode_chains([each for each in episodes if each.id not in archived], vectors)
        assert {tuple(chain) for chain in again} == {tuple(chain) for chain in chains[done:]}
