"""The optional parts as Python shows them: arrays, rows, infos, traces and pickles."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import mmfq

PRESETS = ["bursty", "half-blind", "quiet", "urban"]
EVERY_PART = {
    "swarm": {"pairs": 7, "may_idle": True},
    "spectrum": {"channels": 5, "leakage_db": [-20]},
    "episode.slots": 60,
    "traffic": {"kind": "on-off", "deadline_slots": 2, "queue_packets": 70},
    "incumbents": [{"channels": [1], "x_m": -300, "on_slots": 3, "off_slots": 3}],
    "sensing.channels_per_slot": 2,
    "propagation": {"doppler_hz": 1, "shadowing_db": 8},
}


def wander(observation):
    order = np.arange(observation.channel.size).reshape(observation.channel.shape)
    return order * observation.slot % observation.n_channels, (order + observation.slot) % 5 // 4


def test_without_the_parts_rows_keep_their_shape_and_the_new_fields_are_none():
    worlds = mmfq.Worlds("contested", 2)
    observation = worlds.reset()
    assert observation.vector().shape == (2, 100, 2 + 2 + 3 * 80)
    assert np.array_equal(observation.throughput, worlds.outcome.throughput)
    assert [observation.sent, observation.queued, observation.due, observation.age_slots] == [None] * 4
    assert [worlds.outcome.sent, worlds.outcome.collided, worlds.outcome.delivered] == [None] * 3


def test_rows_end_with_what_the_parts_add_and_keep_to_their_bounds():
    worlds = mmfq.Worlds("open-air", 3, set=EVERY_PART, sensed_power=True)
    (low, high), (state_low, state_high) = worlds.vector_bounds(sensed_power=True), worlds.state_bounds()
    observation, queued = worlds.reset(), 0
    while not observation.is_last:
        observation, outcome = worlds.step(*wander(observation))
        queued += outcome.arrived - outcome.delivered - outcome.dropped
        assert np.array_equal(observation.queued, queued) and np.array_equal(observation.sent, outcome.sent)
        added = [observation.throughput.clip(0, 2), observation.sent, observation.queued, observation.due]
        want = np.concatenate([np.stack(added, -1), 1 / (1 + observation.age_slots.astype("f"))], -1)
        assert np.array_equal(observation.vector()[..., 2 + 2 + 3 * 5 + 2 :], want)
        rows, state = observation.vector(sensed_power=True), worlds.state(1)
        assert ((low <= rows) & (rows <= high)).all() and ((state_low <= state) & (state <= state_high)).all()
        assert np.array_equal(state[-7:], queued[1])
    assert queued.any()


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_a_parallel_environment(preset):
    env = mmfq.parallel_env(preset, set={"episode.slots": 30}, seed=0, render_mode="rgb_array")
    parallel_api_test(env, num_cycles=30)
    rows, infos = env.reset()
    assert all(env.observation_space(agent).contains(row) for agent, row in rows.items()) and env.render().any()
    assert ("delivered" in infos["pair_0"]) == (preset == "bursty")


def test_the_last_actions_are_silence():
    env = mmfq.parallel_env("quiet", seed=0)
    env.reset()
    assert env.action_space("pair_0").n == 16 * 4
    _, rewards, _, _, infos = env.step(dict.fromkeys(env.agents, 16 * 3))
    assert set(rewards.values()) == {0} and {info["sent"] for info in infos.values()} == {0}


def test_a_trace_adds_up_to_the_metrics():
    table = mmfq.trace("least-used", "open-air", set=EVERY_PART)
    score = mmfq.evaluate("least-used", "open-air", set=EVERY_PART, episodes=1)
    assert score["delivered"] == pytest.approx(table["delivered"].sum() / table["arrived"].sum())
    assert score["delay_s"] == pytest.approx(0.1 * table["waited_slots"].sum() / table["delivered"].sum())
    assert score["success"] == pytest.approx(table["success"].sum() / table["sent"].sum())
    assert score["incumbent_collisions"] == pytest.approx(table["collided"].mean())
    assert score["listener_sinr_db"] == pytest.approx(table["listener_sinr_db"][table["sent"] > 0].mean(), abs=1e-4)


def test_a_loaded_run_reads_the_new_fields(tmp_path):
    training = {"train.episodes": 2, "train.features": "extended"}
    mmfq.train("open-air", tmp_path / "run", algorithm="mfq", set=EVERY_PART | training)
    policy = mmfq.load_policy(tmp_path / "run", "open-air", set=EVERY_PART)
    observation = mmfq.Worlds("open-air", set=EVERY_PART, sensed_power=True).reset()
    for field in [observation.queued, observation.due, observation.throughput, observation.sent, observation.age_slots]:
        before = policy.scores(observation)
        field[...] = 1
        assert not np.array_equal(policy.scores(observation), before)
    saturated = mmfq.Worlds("open-air", set=EVERY_PART | {"traffic": {}}, sensed_power=True).reset()
    with pytest.raises(ValueError, match=r"give both the same `traffic\.kind`"):
        policy.scores(saturated)


def test_a_pickle_holds_every_part_and_its_table(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("0\n1\n1\n")
    worlds = mmfq.Worlds("open-air", 2, set=EVERY_PART | {"incumbents": [{"channels": [2], "occupancy": str(table)}]})
    observation = worlds.reset()
    for _ in range(9):
        observation, outcome = worlds.step(*wander(observation))
    table.unlink()
    twin, seen, result = pickle.loads(pickle.dumps((worlds, observation, outcome)))
    assert np.array_equal(seen.vector(), observation.vector()) and np.array_equal(result.dropped, outcome.dropped)
    while not observation.is_last:
        (seen, result), (observation, outcome) = twin.step(*wander(seen)), worlds.step(*wander(observation))
        assert np.array_equal(seen.vector(), observation.vector()) and np.array_equal(result.reward, outcome.reward)


def test_pickles_of_layout_2_go_on_as_they_did():
    """The figures are those that the release which wrote the file gave."""
    stored = pickle.loads((Path(__file__).parents[3] / "tests/stored/pickles-layout-2/worlds.pickle").read_bytes())
    assert stored["observation"].vector(sensed_power=True).sum() == pytest.approx(2095.186)
    assert stored["outcome"].reward.sum() == pytest.approx(1.1696645) and stored["outcome"].sent is None
    rewards = [stored["worlds"].step(np.arange(10).reshape(2, 5) * slot % 12)[1].reward for slot in range(7, 30)]
    assert np.sum(rewards) == pytest.approx(45.22106, abs=1e-3)
    env = stored["env"]
    assert env.step(dict.fromkeys(env.agents, 1))[1]["pair_2"] == pytest.approx(0.946611, abs=1e-5)
