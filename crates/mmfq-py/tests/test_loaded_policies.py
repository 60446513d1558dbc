import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 12, "spectrum.channels": 8, "episode.slots": 30}
LEVELS = SMALL | {"swarm.power_levels_db": [0, -6]}
FAULTY = SMALL | {"sensing.miss_probability": 0.2, "jammers.count": 3}
GREEDY = {"train.temperature_end": 0, "train.reconsider_end": 1}
STORED = Path(__file__).parents[3] / "tests/stored/format-1"


def rng():
    return np.random.default_rng(0)


def step(worlds, actions):
    return worlds.step(*actions) if isinstance(actions, tuple) else worlds.step(actions)


def trained(folder, algorithm="mfq", changes=SMALL):
    return mmfq.train("paper", folder, algorithm=algorithm, set=changes | {"train.episodes": 3})


class Wrapper:
    """Hides from `mmfq.trace` that the policy is a loaded one, so that every slot goes through arrays."""

    def __init__(self, policy):
        self.act, self.sensed_power = policy.act, policy.sensed_power


@pytest.mark.parametrize("changes", [SMALL, LEVELS, FAULTY])
def test_a_greedy_run_plays_through_arrays_as_it_does_inside_in_each_world(changes, tmp_path):
    trained(tmp_path, "mfq", changes)
    inside = [mmfq.trace(tmp_path, "paper", set=changes | GREEDY, episode=episode) for episode in range(3)]
    policy = mmfq.load_policy(tmp_path, "paper", set=changes | GREEDY)
    np.testing.assert_equal(mmfq.trace(Wrapper(policy), "paper", set=changes), inside[0])

    worlds = mmfq.Worlds("paper", 3, set=changes, held_out=True, sensed_power=policy.sensed_power)
    observation, rewards = worlds.reset(), []
    while not observation.is_last:
        observation, outcome = step(worlds, policy.act(observation, rng()))
        rewards.append(outcome.reward)
    np.testing.assert_array_equal(np.stack(rewards, axis=1).reshape(3, -1), [trace["reward"] for trace in inside])


@pytest.mark.parametrize("changes", [SMALL, LEVELS, FAULTY, SMALL | {"jammers.count": 0}])
def test_each_world_of_a_loaded_policy_gets_its_whole_observation(changes):
    rows = []

    class Spy:
        sensed_power = True

        def __init__(self, scenario):
            pass

        def act(self, observation, rng):
            rows.append(observation.vector(sensed_power=True))
            return observation.channel

    policy = mmfq.load_policy("spy", "paper", own={"spy": Spy}, set=changes)
    observation = mmfq.Worlds("paper", 3, set=changes, sensed_power=True).reset()
    policy.act(observation, rng())
    np.testing.assert_array_equal(rows, observation.vector(sensed_power=True))


def test_worlds_draw_apart_and_alike_at_any_thread_count():
    observation = mmfq.Worlds("paper", 64).reset()
    one, two = (mmfq.load_policy("random", "paper", threads=n).act(observation, rng()) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert one.shape == observation.channel.shape and len(np.unique(one, axis=0)) == 64


def test_a_loaded_policy_and_its_pickle_score_as_the_name_does():
    policy = mmfq.load_policy("constant", "paper", set=SMALL | {"options.channel": 3})
    wanted = mmfq.evaluate("constant", "paper", episodes=2, set=SMALL | {"options.channel": 3})
    for same in (policy, pickle.loads(pickle.dumps(policy)), Wrapper(policy)):
        assert mmfq.evaluate(same, "paper", episodes=2, set=SMALL) == wanted


@pytest.mark.parametrize("algorithm", ["mfq", "pql", "cooperative"])
def test_a_policy_may_join_in_mid_episode(algorithm, tmp_path):
    trained(tmp_path, algorithm)
    worlds = mmfq.Worlds("paper", 2, set=SMALL, sensed_power=True)
    observation = worlds.step(worlds.reset().channel)[0]
    assert mmfq.load_policy(tmp_path, "paper", set=SMALL).act(observation, rng()).shape == (2, 12)


def test_what_cannot_be_called_on_observations_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="`planner` acts on the true state"):
        mmfq.load_policy("planner", "paper")
    policy = mmfq.load_policy("first-fit", "paper", set=SMALL)
    with pytest.raises(ValueError, match="has 100 pairs, but the policy was loaded for 12"):
        policy.act(mmfq.Worlds("paper").reset(), rng())
    observation = mmfq.Worlds("paper", set=SMALL).reset()
    with pytest.raises(TypeError, match="`rng` is 0; give a generator"):
        policy.act(observation, 0)
    with pytest.raises(ValueError, match="needs the sensed power"):
        mmfq.load_policy("target-sir", "paper", set=SMALL).act(observation, rng())
    with pytest.raises(TypeError, match="a loaded policy is frozen"):
        mmfq.learn(policy, "paper", episodes=1, set=SMALL)
    observation.channel[0, 5] = 8
    with pytest.raises(ValueError, match="`channel` is 8 for pair 5; give 0 to 7"):
        policy.act(observation, rng())


class Total:
    """Scores every action with the episodes that it has begun plus the rewards that it has had."""

    version, learns_while_scored = 1, True

    def __init__(self, scenario, seed):
        self.total = np.zeros(12, np.float32)

    def before_episode(self, observation):
        self.total += 1

    def act(self, observation, rng):
        return observation.channel

    def scores(self, observation):
        return self.total[:, None].repeat(8, axis=1)

    def learn(self, outcome, observation):
        self.total += outcome.reward

    def weights(self):
        return {"unused": 0.0}

    def set_weights(self, weights):
        pass


def test_an_own_run_gives_its_scores_and_learns_in_each_world_apart(tmp_path):
    own = {"total": Total}
    mmfq.train("paper", tmp_path, algorithm="total", own=own, set=SMALL | {"train.episodes": 1})
    policy, worlds = mmfq.load_policy(tmp_path, "paper", own=own, set=SMALL), mmfq.Worlds("paper", 2, set=SMALL)
    for _ in range(2):
        observation = worlds.reset()
        before, actions, after = policy.scores(observation), policy.act(observation, rng()), policy.scores(observation)
        np.testing.assert_array_equal([before, after], np.ones((2, 2, 12, 8)))
        observation, outcome = worlds.step(actions)
        policy.learn(outcome, observation)
        np.testing.assert_array_equal(policy.scores(observation)[..., 0], 1 + outcome.reward)


@pytest.mark.parametrize("changes", [SMALL, LEVELS])
@pytest.mark.parametrize("algorithm", ["mfq", "pql", "cooperative"])
def test_built_in_scores_put_the_greedy_choice_first_before_and_after_it_is_made(algorithm, changes, tmp_path):
    trained(tmp_path, algorithm, changes)
    policy = mmfq.load_policy(tmp_path, "paper", set=changes | GREEDY)
    worlds = mmfq.Worlds("paper", 2, set=changes, sensed_power=True)
    observation = worlds.reset()
    while not observation.is_last:
        before, actions, after = policy.scores(observation), policy.act(observation, rng()), policy.scores(observation)
        np.testing.assert_array_equal(before, after)
        observation = step(worlds, actions)[0]
        chosen = observation.power_level * 8 + observation.channel
        # Choosing and scoring may sum in another order.
        np.testing.assert_allclose(np.take_along_axis(before, chosen[..., None], -1)[..., 0], before.max(-1), atol=1e-5)


def test_built_in_scores_of_a_table_are_its_named_weights(tmp_path):
    table = trained(tmp_path, "pql")["named_weights"]["q"]
    observation = mmfq.Worlds("paper", set=SMALL).reset()
    wanted = table[np.arange(12), observation.success[0].astype(int), 0, :8]
    np.testing.assert_array_equal(mmfq.load_policy(tmp_path, "paper", set=SMALL).scores(observation)[0], wanted)


def test_built_in_scores_of_a_rule_have_a_value_for_each_action():
    observation = mmfq.Worlds("paper", 2, set=SMALL).reset()
    scores = mmfq.load_policy("constant", "paper", set=SMALL | {"options.channel": 3}).scores(observation)
    np.testing.assert_array_equal(scores.argmax(axis=-1), np.full((2, 12), 3))


def test_named_weights_are_those_of_the_safetensors_file(tmp_path):
    named = trained(tmp_path, changes=SMALL | {"train.weights": "per-pair"})["named_weights"]
    file = (tmp_path / "weights.safetensors").read_bytes()
    start = 8 + int.from_bytes(file[:8], "little")
    header = json.loads(file[8:start])
    assert named.keys() == header.keys() and named["hidden.bias"].shape[0] == 12
    for name, entry in header.items():
        values = np.frombuffer(file[start:][slice(*entry["data_offsets"])], "<f4")
        np.testing.assert_array_equal(named[name], values.reshape(entry["shape"]))


@pytest.mark.parametrize("name", ["mfq", "per-pair", "flat", "cooperative", "pql"])
def test_runs_of_format_1_have_named_weights(name):
    run = mmfq.load_run(STORED / name)
    parts = run["named_weights"]
    assert ("q" if name == "pql" else "hidden.weight") in parts
    assert all(len(part) == len(run["weights"]) and np.isin(part, run["weights"]).all() for part in parts.values())


def test_a_trace_holds_what_worlds_show_when_its_actions_are_played_again():
    trace = mmfq.trace("random", "contested", set=LEVELS | {"options.power_level": 1}, seed=4, episode=2)
    table = {name: column.reshape(30, 12) for name, column in trace.items()}
    np.testing.assert_array_equal([table["slot"], table["pair"]], np.indices((30, 12)))
    worlds = mmfq.Worlds("contested", set=LEVELS, seed=4, held_out=True)
    worlds.reset(episode=2)
    for slot in range(30):
        outcome = worlds.step(table["channel"][slot][None], table["power_level"][slot][None])[1]
        for name in ("reward", "throughput", "rate_bit_s", "success", "risk", "listener_sinr_db"):
            np.testing.assert_array_equal(table[name][slot], getattr(outcome, name)[0])
        places = [table[f"{end}_{axis}_m"][slot] for end in ("tx", "rx") for axis in "xyz"]
        np.testing.assert_array_equal(np.transpose(places), worlds.state()[: 12 * 8].reshape(12, 8)[:, :6])
        n_jammers = worlds.scenario["jammers"]["count"]
        shares = worlds.state()[12 * 8 :][: n_jammers * 11].reshape(n_jammers, 11)[:, 3:].sum(axis=0)
        np.testing.assert_allclose(table["jamming"][slot], shares[table["channel"][slot]], atol=1e-6)


def test_a_trace_takes_the_planner_leaves_out_absent_columns_and_has_a_limit():
    changes = SMALL | {"listeners": []}
    trace = mmfq.trace("planner", "paper", set=changes)
    assert "listener_sinr_db" not in trace
    assert trace["reward"].mean() == pytest.approx(mmfq.evaluate("planner", "paper", episodes=1, set=changes)["reward"])
    with pytest.raises(ValueError, match="too many to trace for 100 pairs; set it to 200000 or less"):
        mmfq.trace("random", "paper", set={"episode.slots": 200_001})
