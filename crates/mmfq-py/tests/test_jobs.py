import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import mmfq

EXAMPLE = Path(__file__).parent.parent / "examples" / "own_policy.py"
SMALL = {"swarm.pairs": 12, "spectrum.channels": 8, "episode.slots": 60}
OPTIONS = [f"--set={key}={value}" for key, value in SMALL.items()]


def command(*words):
    return subprocess.run([sys.executable, EXAMPLE, *words], check=True, capture_output=True, text=True).stdout


class Stay:
    def __init__(self, scenario=None):
        pass

    def act(self, observation, rng):
        return observation.channel


def test_python_and_the_command_give_the_same_numbers(tmp_path):
    run = mmfq.train("paper", tmp_path / "a", set=SMALL | {"train.episodes": np.int64(4)}, seed=3)
    command("train", "paper", *OPTIONS, "--set=train.episodes=4", "--seed=3", "--out", tmp_path / "b")
    assert (tmp_path / "a/checkpoint.bin").read_bytes() == (tmp_path / "b/checkpoint.bin").read_bytes()
    np.testing.assert_equal(mmfq.load_run(tmp_path / "a"), run)
    adapted = mmfq.adapt(run["folder"], "contested", tmp_path / "c", set=SMALL)
    assert (len(adapted["history"]), adapted["adapted_from"]["slots"]) == (10, 240)
    printed = json.loads(command("evaluate", tmp_path / "c", "contested", *OPTIONS, "--json"))
    assert mmfq.evaluate(tmp_path / "c", "contested", set=SMALL).items() <= printed.items()


def test_an_own_policy_meets_the_same_flights_everywhere():
    # No packet fails at such a threshold, so the built-in rule stays too.
    easy = SMALL | {"spectrum.decoding_threshold_db": -30, "jammers.count": 0, "swarm.link_max_m": 0.5}
    easy |= {"swarm.link_min_m": 0.1}
    ours = mmfq.evaluate(Stay(), "paper", episodes=3, set=easy, seed=5)
    assert ours == mmfq.evaluate("stay-on-success", "paper", episodes=3, set=easy, seed=5)
    worlds = mmfq.Worlds("paper", 3, set=easy, seed=5, held_out=True)
    channels = worlds.reset().channel
    assert np.mean([worlds.step(channels)[1].reward for _ in range(60)]) == pytest.approx(ours["reward"], abs=1e-6)


def test_own_classes_take_part_in_sweeps_shards_and_replays(tmp_path):
    sweep = tmp_path / "sweep.toml"
    sweep.write_text(
        "scenarios = 'paper'\npolicies = ['quietest', 'bandit', 'random']\nseeds = 2\nevaluation_episodes = 1\n"
        "set.train.episodes = 2\n[[variants]]\nlabel = 'bandit'\nset.options.rate = 0.5\n"
    )
    for shard in ("0/2", "1/2"):
        command("sweep", sweep, *OPTIONS, "--shard", shard, "--out", tmp_path / "shards")
    assert mmfq.report(tmp_path / "shards")["page"].exists()
    sys.path.insert(0, str(EXAMPLE.parent))
    from own_policy import Bandit, Quietest

    own = {"quietest": Quietest, "bandit": Bandit}
    assert mmfq.sweep(sweep, tmp_path / "shards", own=own, set=SMALL)["reused"] == 6
    assert mmfq.sweep(sweep, tmp_path / "shards", own=own | {"quietest": Stay}, set=SMALL)["played"] == 2
    bandit = Bandit(mmfq.scenario("paper", set=SMALL), 1, rate=0.5)
    assert len(mmfq.learn(bandit, "paper", episodes=2, set=SMALL, seed=1)) == 2
    reward = mmfq.evaluate(bandit, "paper", episodes=1, set=SMALL, seed=1)["reward"]
    assert f"bandit,1,finished,reward,{reward}," in (tmp_path / "shards/results.csv").read_text()
    mmfq.replay(bandit, "paper", tmp_path / "replay.html", versus="random", set=SMALL)
    assert "Bandit (learning) against random" in (tmp_path / "replay.html").read_text()


def test_errors_come_back_as_ordinary_exceptions(tmp_path):
    class Broken:
        def act(self, observation, rng):
            raise KeyError("mine")

    class Short:
        def act(self, observation, rng):
            return [0]

    with pytest.raises(KeyError, match="mine"):
        mmfq.evaluate(Broken(), "paper")
    with pytest.raises(ValueError, match="channels that `act` returned have shape"):
        mmfq.evaluate(Short(), "paper")
    with pytest.raises(TypeError, match="is no policy"):
        mmfq.evaluate(Stay, "paper")
    with pytest.raises(ValueError, match="holds no checkpoint"):
        mmfq.load_run(tmp_path)
    with pytest.raises(RuntimeError, match="diverged"):
        mmfq.train("paper", tmp_path, algorithm="mfq", set={"train.learning_rate": 1000})


def test_ctrl_c_stops_a_long_call(tmp_path):
    script = (
        "import mmfq, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "mmfq.train('paper', sys.argv[1], set={'train.episodes': 1_000_000})"
    )
    child = subprocess.Popen([sys.executable, "-c", script, tmp_path], stderr=subprocess.PIPE, text=True)
    try:
        while not (tmp_path / "run.json").exists() and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=60)[1]
    finally:
        child.kill()
    assert mmfq.load_run(tmp_path)["seed"] == 0


def test_a_key_that_cannot_act_and_a_learner_that_cannot_be_pretrained_are_refused_at_once(tmp_path):
    class Still(Stay):
        version = 1

        def __init__(self, scenario, seed):
            pass

        def learn(self, outcome, observation):
            pass

    for call in [
        lambda changes: mmfq.Worlds("paper", set=changes),
        lambda changes: mmfq.evaluate("random", "paper", set=changes),
        lambda changes: mmfq.learn(Still(None, 0), "paper", episodes=1, set=changes),
    ]:
        for key in ["train.episodes", "jammers.delay_slots"]:
            with pytest.raises(ValueError, match=f"`{key}` has no effect"):
                call({key: 3})
    with pytest.raises(ValueError, match="`count` is 1000"):
        mmfq.Worlds("paper", 1000, set={"sensing.mean_action_delay_slots": 1000})
    (tmp_path / "sweep.toml").write_text("scenarios = 'paper'\npolicies = 'still'\npretrained = 'still'")
    with pytest.raises(ValueError, match="still in paper: `pretrained`: this learner cannot"):
        mmfq.sweep(tmp_path / "sweep.toml", tmp_path / "out", own={"still": Still})
    assert not (tmp_path / "out").exists()


class Restless:
    def __init__(self, scenario, chance=0.25):
        self.chance = chance

    def act(self, observation, rng):
        anywhere = rng.integers(observation.n_channels, size=observation.channel.shape)
        return anywhere * (rng.random(anywhere.shape) < self.chance)


def test_tuning_tries_the_defaults_of_a_class_first(tmp_path):
    (tmp_path / "sweep.toml").write_text(
        "scenarios = 'paper'\npolicies = 'restless'\nseeds = 1\nevaluation_episodes = 1\nset.episode.slots = 5\n"
        "tuning = { trials = 3, search.restless.options.chance = { low = 0, high = 1 } }"
    )
    mmfq.sweep(tmp_path / "sweep.toml", tmp_path / "out", own={"restless": Restless})
    with open(tmp_path / "out/tuning.csv") as file:
        tried = [float(row["value"]) for row in csv.DictReader(file)]
    assert len(tried) == 3 and tried[0] == 0.25 and all(0 < chance < 1 for chance in tried)


def test_a_class_joins_the_benchmark_and_nothing_else_runs(tmp_path, monkeypatch):
    class Still:
        def __init__(self, scenario):
            pass

        def act(self, observation, rng):
            return observation.channel

    monkeypatch.chdir(tmp_path)
    done = mmfq.sweep("benchmark", own={"still": Still}, add="still")
    assert (done["played"], done["reused"], done["shipped"]) == (30, 0, 660)
    report = done["report"]
    assert report["version"] == "mmfq benchmark 1" and report["page"] == Path("results/benchmark/report.html")
    rows = {row["policy"]: row for row in report["leaderboard"]}
    assert rows["constant"]["score"] < rows["still"]["score"] < rows["least-used"]["score"]
    assert (rows["still"]["shipped_cells"], rows["random"]["shipped_cells"]) == (0, 30)
