import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 7, "spectrum.channels": 5, "episode.slots": 30}
STATEFUL = SMALL | {
    "swarm.power_levels_db": [0, -10],
    "spectrum.rate_cap_bit_s_hz": float("inf"),
    "swarm.retune_share": 0.2,
    "reward": {"switch_cost": 0.1, "energy_cost": 0.1},
    "jammers.kind": "reactive",
    "sensing": {"miss_probability": 0.2, "risk_noise": 0.1, "risk_delay_slots": 3, "mean_action_delay_slots": 2},
}


def pickled(value):
    return pickle.loads(pickle.dumps(value))


each_way = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])


def fields(arrays):
    names = [name for name in dir(arrays) if not name.startswith("_") and name != "vector"]
    return {name: getattr(arrays, name) for name in names}


def play(env, slots):
    """All that the environment gives in some slots, with a reset wherever an episode ends."""
    rng, given = np.random.default_rng(0), []
    for _ in range(slots):
        if not env.agents:
            given.append(env.reset())
        given.append(env.step({agent: rng.integers(env.action_space(agent).n) for agent in env.agents}))
        given.append(env.state())
    return given


@each_way
@pytest.mark.parametrize("slots_before", [0, 11, 30])
def test_a_copy_goes_on_bit_for_bit_into_later_episodes(duplicate, slots_before):
    changes = copy.deepcopy(STATEFUL)
    env = mmfq.parallel_env("contested", set=changes, seed=3, held_out=True, sensed_power=True, render_mode="rgb_array")
    env.max_cycles = 25
    play(env, slots_before)
    changes["swarm.pairs"] = 2
    changes["sensing"].clear()
    twin = duplicate(env)
    np.testing.assert_equal(play(twin, 70), play(env, 70))
    np.testing.assert_equal(twin.render(), env.render())


@each_way
@pytest.mark.parametrize("slots_before", [0, 4])
def test_copies_of_an_unseeded_environment_end_its_episode_and_then_fly_their_own(duplicate, slots_before):
    env = mmfq.parallel_env("paper", set=SMALL)
    play(env, slots_before)
    twins = [duplicate(env) for _ in range(8)]
    rest = -slots_before % 30
    np.testing.assert_equal([play(twin, rest) for twin in twins], [play(env, rest)] * 8)
    assert len({play(one, 1)[-1].tobytes() for one in [env, *twins]}) == 9


@pytest.mark.filterwarnings("error")
def test_copies_of_a_seeded_environment_warn_unless_each_gets_a_seed():
    env = mmfq.parallel_env("paper", set=SMALL, seed=8)
    twins = [pickled(env) for _ in range(4)]
    first = twins[0].reset()
    with pytest.warns(RuntimeWarning, match="several copies of an environment with seed 8 fly the same flights"):
        np.testing.assert_equal(twins[1].reset(), first)
    assert twins[2].reset(seed=np.int64(1))[1] != twins[3].reset(seed=2)[1]


@pytest.mark.filterwarnings("ignore:several copies")
def test_a_pickle_needs_neither_the_files_nor_the_folder_nor_the_process(tmp_path, monkeypatch):
    folder = tmp_path / "logs"
    folder.mkdir()
    monkeypatch.chdir(folder)
    (folder / "pairs.csv").write_text("vehicle,t,x,y,z\n0,0,10,10,60\n0,2,20,15,65\n1,0,90,40,60\n1,2,80,50,60\n")
    (folder / "other.csv").write_text("t,x,y\n0,200,100\n2,210,90\n")
    (folder / "logged.toml").write_text(
        "base = 'paper'\nswarm.traces = ['pairs.csv']\njammers.traces = ['other.csv']\n"
        "listeners = [{ trace = 'other.csv' }, {}]\ntraces.at_end = 'repeat'\nepisode.slots = 50\n"
    )
    env = mmfq.parallel_env("logged.toml", seed=1)
    play(env, 7)
    monkeypatch.chdir(tmp_path)
    for file in folder.iterdir():
        file.unlink()
    folder.rmdir()
    script = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)))"
    monkeypatch.setenv("PYTHONPATH", mmfq.__path__[0] + "/..")
    echoed = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(env), capture_output=True, check=True)
    twins = [copy.deepcopy(env), pickle.loads(echoed.stdout)]
    np.testing.assert_equal([play(twin, 80) for twin in twins], [play(env, 80)] * 2)


@each_way
def test_worlds_and_their_arrays_are_copied_whole(duplicate):
    worlds = mmfq.Worlds("contested", 3, set=STATEFUL, seed=4, sensed_power=True)
    with pytest.raises(RuntimeError, match="call `reset` first"):
        duplicate(worlds).state()
    worlds.reset()
    channels = np.arange(21).reshape(3, 7) % 5
    observation, outcome = worlds.step(channels, channels % 2)
    np.testing.assert_equal(fields(duplicate(observation)), fields(observation))
    np.testing.assert_equal(duplicate(observation).vector(sensed_power=True), observation.vector(sensed_power=True))
    np.testing.assert_equal(fields(duplicate(outcome)), fields(outcome))
    twin = duplicate(worlds)
    assert twin.scenario == worlds.scenario
    np.testing.assert_equal(fields(twin.outcome), fields(outcome))
    for _ in range(5):
        np.testing.assert_equal(*([fields(part) for part in one.step(channels)] for one in (twin, worlds)))
    np.testing.assert_equal(fields(twin.reset()), fields(worlds.reset()))


def test_what_a_policy_is_given_can_be_copied_and_a_deep_copy_shares_nothing():
    given = []

    class Keeper:
        def act(self, observation, rng):
            return observation.channel

        def learn(self, outcome, observation):
            given.extend([outcome, observation])

    mmfq.learn(Keeper(), "paper", episodes=1, set=SMALL | {"listeners": []})
    for arrays in given[:2]:
        np.testing.assert_equal(fields(pickled(arrays)), fields(arrays))
        assert not np.shares_memory(copy.deepcopy(arrays).risk, arrays.risk)


def test_a_pickle_does_not_grow_with_the_slots_played():
    worlds = mmfq.Worlds("paper", set=STATEFUL | {"episode.slots": 2000})
    channels, sizes = worlds.reset().channel, []
    for slots in (10, 1900):
        for _ in range(slots):
            worlds.step(channels)
        sizes.append(len(pickle.dumps(worlds)))
    assert sizes[0] == sizes[1]


def test_a_damaged_or_foreign_pickle_is_refused():
    restore, (state,) = mmfq.Worlds("paper", set=SMALL).__reduce__()
    for damaged in (state[:5], state[:-1], state[:-1] + bytes([state[-1] ^ 1])):
        with pytest.raises(ValueError, match="is damaged"):
            restore(damaged)
    with pytest.raises(ValueError, match="layout 99.* load it with the release of mmfq that wrote it"):
        restore(bytes([99]) + state[1:])


def test_pickles_of_layout_3_go_on_as_they_did():
    """These have traffic, partial sensing and fading in time, which layout 2 had not."""
    stored = pickle.loads((Path(__file__).parents[3] / "tests/stored/pickles-layout-3/worlds.pickle").read_bytes())
    assert stored["observation"].vector(sensed_power=True).sum() == pytest.approx(4066.0854)
    assert stored["outcome"].reward.sum() == pytest.approx(1.8398634)
    rewards = [stored["worlds"].step(np.arange(10).reshape(2, 5) * slot % 12)[1].reward for slot in range(7, 30)]
    assert np.sum(rewards) == pytest.approx(78.92796, abs=1e-3)
    env = stored["env"]
    apart = {agent: channel for channel, agent in enumerate(env.agents)}
    env.step(apart)
    assert sum(env.step(apart)[1].values()) == pytest.approx(1.669134, abs=1e-4)
