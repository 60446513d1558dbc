import copy
import csv
import pickle
import threading

import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 6, "spectrum.channels": 4, "episode.slots": 20}
FOUR = SMALL | {"train.episodes": 4}


class Bare:
    """A bandit in doubles, whose noise is state that its weights leave out."""

    version = 1

    def __init__(self, scenario, seed, rate=0.2):
        self.value = np.ones((scenario["swarm"]["pairs"], scenario["spectrum"]["channels"]))
        self.rate, self.noise, self.rng = rate, 0.5, np.random.default_rng(seed)

    def act(self, observation, rng):
        return (self.value + self.noise * self.rng.random(self.value.shape)).argmax(axis=1)

    def learn(self, outcome, observation):
        taken = np.arange(len(self.value)), observation.channel
        self.value[taken] += self.rate * (outcome.reward - self.value[taken])
        self.noise *= 0.99


class Bandit(Bare):
    def weights(self):
        return {"value": self.value}

    def set_weights(self, weights):
        assert weights["value"].dtype == np.float64
        self.value = weights["value"]


class Lifelong(Bandit):
    learns_while_scored = True


class Bowl:
    """Its loss is half the squared distance of `point` from (1, -2), whatever happens in the world."""

    version = 1

    def __init__(self, scenario, seed):
        self.arrays = {"point": np.zeros(2), "fixed": np.full((1, 3), 7.0)}

    def act(self, observation, rng):
        return observation.channel

    def learn(self, outcome, observation):
        pass

    def weights(self):
        return self.arrays

    def set_weights(self, weights):
        self.arrays = weights

    def remember(self, outcome, observation):
        return True

    def gradient(self):
        return {"point": self.arrays["point"] - [1, -2]}


def new(kind):
    return kind(mmfq.scenario("paper", set=SMALL), 0)


def train(kind, out, changes=FOUR, **arguments):
    return mmfq.train("paper", out, algorithm="mine", own={"mine": kind}, set=changes, **arguments)


def sweep(kind, folder, lines=""):
    file = folder / "sweep.toml"
    file.write_text(f"scenarios = 'paper'\npolicies = 'mine'\nseeds = 1\nevaluation_episodes = 3\n{lines}")
    mmfq.sweep(file, folder / "sweep", own={"mine": kind}, set=FOUR)
    rows = csv.DictReader((folder / "sweep/results.csv").read_text().splitlines())
    return next(float(row["value"]) for row in rows if row["measure"] == "reward")


@pytest.mark.parametrize("kind", [Bandit, Lifelong])
def test_a_run_learns_what_learn_does_and_scores_as_its_sweep_cell(kind, tmp_path):
    run, learner = train(kind, tmp_path / "run"), new(kind)
    assert run["history"] == mmfq.learn(learner, "paper", episodes=4, set=SMALL)
    np.testing.assert_array_equal(run["named_weights"]["value"], [learner.value.astype(np.float32)])
    scored = mmfq.evaluate(run["folder"], "paper", episodes=3, own={"mine": kind}, set=SMALL)
    assert (scored["reward"], scored["is_learning"]) == (sweep(kind, tmp_path), kind is Lifelong)


def test_a_resumed_run_equals_an_unbroken_one_even_for_a_local_class(tmp_path):
    class Local(Bandit):
        pass

    train(Local, tmp_path / "halves", SMALL | {"train.episodes": 2})
    halves = mmfq.train("paper", tmp_path / "halves", own={"mine": Local}, set=FOUR, resume=True)
    whole = train(Local, tmp_path / "whole")
    np.testing.assert_equal((halves["history"], halves["weights"]), (whole["history"], whole["weights"]))


def test_only_resuming_unpickles(tmp_path):
    class Trap(Bandit):
        def __setstate__(self, state):
            raise ZeroDivisionError("unpickled")

    class Scored(Trap, Lifelong):
        def scores(self, observation):
            return self.value

    run, arguments = tmp_path / "run", {"own": {"mine": Scored}, "set": SMALL}
    train(Scored, run)
    mmfq.load_run(run)
    mmfq.evaluate(run, "paper", episodes=2, **arguments)
    mmfq.trace(run, "paper", **arguments)
    mmfq.replay(run, "paper", tmp_path / "replay.html", **arguments)
    mmfq.load_policy(run, "paper", **arguments).scores(mmfq.Worlds("paper", set=SMALL).reset())
    mmfq.adapt(run, "paper", tmp_path / "adapted", **arguments)
    with pytest.raises(ZeroDivisionError, match="unpickled"):
        train(Scored, run, resume=True)


def test_adaptation_starts_from_the_weights_and_refuses_other_shapes(tmp_path):
    run, own = train(Bandit, tmp_path / "run"), {"mine": Bandit}
    still = mmfq.adapt(run["folder"], "contested", tmp_path / "still", own=own, set=SMALL | {"options.rate": 0})
    np.testing.assert_array_equal(still["weights"], run["weights"])
    # The second has as many numbers as the run, in another shape.
    for sizes in [{"swarm.pairs": 7}, {"swarm.pairs": 4, "spectrum.channels": 6}]:
        with pytest.raises(ValueError, match="the weights do not fit"):
            mmfq.adapt(run["folder"], "paper", tmp_path / "out", own=own, set=SMALL | sizes)
    with pytest.raises(ValueError, match='"mine", which is no learner of this program'):
        mmfq.adapt(run["folder"], "paper", tmp_path / "out", set=SMALL)
    assert not (tmp_path / "out").exists()


def test_a_pretrained_cell_scores_as_an_adapted_run(tmp_path):
    own = {"mine": Bandit}
    adapted = mmfq.adapt(train(Bandit, tmp_path / "run")["folder"], "paper", tmp_path / "adapted", own=own, set=FOUR)
    reward = mmfq.evaluate(adapted["folder"], "paper", episodes=3, own=own, set=SMALL)["reward"]
    assert sweep(Bandit, tmp_path, "pretrained = 'mine'") == reward


@pytest.mark.parametrize("method", ["first-order-maml", "reptile", "joint"])
def test_the_meta_loop_follows_the_gradient_and_resumes(method, tmp_path):
    changes = SMALL | {"meta.method": method, "meta.outer_rate": 0.05, "meta.averaging_steps": 0}
    train(Bowl, tmp_path / "run", changes | {"train.episodes": 3})
    resumed = train(Bowl, tmp_path / "run", changes | {"train.episodes": 60}, resume=True)["named_weights"]
    np.testing.assert_equal(resumed, train(Bowl, tmp_path / "whole", changes | {"train.episodes": 60})["named_weights"])
    # Adam hovers within about one step of the bottom.
    np.testing.assert_allclose(resumed["point"], [[1, -2]], atol=0.05)
    np.testing.assert_array_equal(resumed["fixed"], np.full((1, 1, 3), 7))


def test_a_replay_is_emptied_before_each_inner_loop_and_each_query(tmp_path):
    held = []

    class Replaying(Bowl):
        n_held = 0

        def forget(self):
            self.n_held = 0

        def remember(self, outcome, observation):
            self.n_held += 1
            return True

        def gradient(self):
            held.append(self.n_held)
            return super().gradient()

    train(Replaying, tmp_path / "run", SMALL | {"meta.method": "fomaml", "meta.inner_steps": 2, "train.episodes": 1})
    assert held[:6] == [1, 2, 1, 1, 2, 1]


@pytest.mark.parametrize("method", ["weights", "set_weights", "remember", "gradient"])
def test_a_missing_method_is_named_before_any_folder_appears(method, tmp_path):
    lacking = type("Lacking", (Bowl,), {method: None})
    changes = FOUR | ({"meta.method": "reptile"} if method in ("remember", "gradient") else {})
    with pytest.raises(ValueError, match=f"give it the method `{method}\\("):
        train(lacking, tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("members", "error", "words"),
    [
        ({"weights": lambda self: [1.0]}, TypeError, "returned a list; return a dict"),
        ({"weights": lambda self: {}}, ValueError, "returned no numbers"),
        ({"weights": lambda self: {"a": "text"}}, TypeError, "fill it with real numbers"),
        ({"weights": lambda self: {"a": [np.nan]}}, RuntimeError, "diverged at slot 0: `weights..` returned NaN"),
        ({"__getstate__": lambda self: {"lock": threading.Lock()}}, TypeError, "Odd cannot be pickled"),
        ({"worlds_at_once": 0}, ValueError, "`worlds_at_once` is 0"),
    ],
)
def test_an_unfit_learner_is_refused_before_any_folder_appears(members, error, words, tmp_path):
    with pytest.raises(error, match=words):
        train(type("Odd", (Bandit,), members), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_sweep_keeps_a_learner_or_says_at_once_that_it_cannot(tmp_path):
    locked = type("Locked", (Bandit,), {"__getstate__": lambda self: {"lock": threading.Lock()}})
    with pytest.raises(TypeError, match="Locked cannot be pickled"):
        sweep(locked, tmp_path, "keep_policies = true")
    assert not (tmp_path / "sweep").exists()
    reward = sweep(Bandit, tmp_path, "keep_policies = true")
    (kept,) = (tmp_path / "sweep/runs").iterdir()
    assert mmfq.evaluate(kept, "paper", set=SMALL, episodes=3, own={"mine": Bandit})["reward"] == reward


def test_weights_that_change_shape_and_objects_in_place_of_classes_are_refused(tmp_path):
    class Growing(Bandit):
        def learn(self, outcome, observation):
            self.value = np.ones((6, 3))

    with pytest.raises(ValueError, match=r"returned `value` with shape \(6, 3\)"):
        train(Growing, tmp_path / "run")
    with pytest.raises(TypeError, match="map a name to a class"):
        train(new(Bandit), tmp_path / "other")


@pytest.mark.parametrize("method", ["__init__", "before_episode", "act", "learn", "weights", "__getstate__"])
def test_an_exception_comes_back_as_it_was(method, tmp_path):
    error = KeyError("mine")

    def fail(*_):
        raise error

    with pytest.raises(KeyError) as caught:
        train(type("Broken", (Bandit,), {method: fail}), tmp_path / "run")
    assert caught.value is error


def test_a_sweep_gives_back_an_early_exception_and_says_where_a_cell_failed(tmp_path):
    with pytest.raises(TypeError, match="unexpected keyword argument 'rat'"):
        sweep(Bandit, tmp_path, "set.options.rat = 1")
    with pytest.raises(RuntimeError, match=r"ZeroDivisionError: .* \(test_own_learners.py, line \d+, in <lambda>\)"):
        sweep(type("Broken", (Bandit,), {"freeze": lambda self: 1 / 0}), tmp_path)


def test_a_swept_learner_may_use_the_name_weights_for_something_else(tmp_path):
    other = type("Other", (Bandit,), {"weights": lambda self: [self.value]})
    assert sweep(other, tmp_path) == sweep(Bare, tmp_path)


def test_scenario_knows_the_keys_of_an_own_learner():
    keys = mmfq.scenario("paper", own={"mine": Bandit}, set={"train.algorithm": "mine", "options.rate": 0.5})
    assert (keys["train"]["algorithm"], keys["options"]) == ("mine", {"rate": 0.5})


class Logger(Bowl):
    def __init__(self, scenario=None, seed=None, worlds=None):
        super().__init__(scenario, seed)
        self.worlds_at_once, self.calls = worlds, []

    def before_episode(self, observation):
        self.calls.append(("before", observation.slot, observation.channel.shape))

    def learn(self, outcome, observation):
        self.calls.append(("learn", observation.slot, outcome.reward.shape))


def test_many_worlds_play_the_episodes_that_one_would_play_in_turn(tmp_path):
    short = SMALL | {"episode.slots": 2}
    in_turn, at_once = Logger(), Logger(worlds=3)
    history = mmfq.learn(in_turn, "paper", episodes=5, set=short)
    assert mmfq.learn(at_once, "paper", episodes=4, set=short) == history[:4]
    steps = [("before", 0), ("learn", 1), ("learn", 2)]
    assert in_turn.calls == [(*step, (6,)) for step in steps] * 5
    assert at_once.calls == [(*step, (n_worlds, 6)) for n_worlds in (3, 1) for step in steps]
    assert mmfq.learn(at_once, "paper", episodes=1, set=short) == history[4:]
    assert train(Logger, tmp_path, short | {"train.episodes": 5, "options.worlds": 3})["history"] == history

    at_once.calls.clear()
    mmfq.evaluate(at_once, "paper", episodes=2, set=short)
    assert at_once.calls == [("before", 0, (1, 6))] * 2
    with pytest.raises(ValueError, match="`worlds_at_once` is 1000000000"):
        mmfq.learn(Logger(worlds=10**9), "paper", episodes=1)


def test_a_learner_that_learns_while_scored_starts_each_episode_alike_and_is_left_unchanged():
    learner, twin = new(Lifelong), new(Bandit)
    assert mmfq.learn(learner, "paper", episodes=2, set=SMALL) == mmfq.learn(twin, "paper", episodes=2, set=SMALL)
    before = pickle.dumps(learner)
    scored = mmfq.evaluate(learner, "paper", episodes=3, set=SMALL)
    assert pickle.dumps(learner) == before

    rewards = []
    for episode in range(3):
        worlds, player = mmfq.Worlds("paper", set=SMALL, held_out=True), copy.deepcopy(learner)
        worlds.reset(episode=episode)
        for _ in range(20):
            channel = player.act(None, None)
            reward = worlds.step(channel[None])[1].reward[0]
            player.learn(type("Outcome", (), {"reward": reward}), type("Observation", (), {"channel": channel}))
            rewards.append(reward)
    assert scored["reward"] == pytest.approx(np.mean(rewards), abs=1e-6)
