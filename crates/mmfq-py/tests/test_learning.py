import copy
import pickle
import warnings

import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 6, "spectrum.channels": 4, "episode.slots": 20}


class Slotted:
    """A bandit with no `__dict__`, whose `freeze` ends its exploration."""

    __slots__ = ("noise", "value")

    def __init__(self):
        self.value, self.noise = np.ones((6, 4)), 1.0

    def act(self, observation, rng):
        return (self.value + self.noise * rng.random(self.value.shape)).argmax(axis=1)

    def learn(self, outcome, observation):
        taken = np.arange(6), observation.channel
        self.value[taken] += 0.2 * (outcome.reward - self.value[taken])
        self.noise *= 0.99

    def freeze(self):
        self.noise = 0.0


class Bandit(Slotted):
    pass


class Flagged(Bandit):
    """Its `freeze` adds an attribute."""

    def act(self, observation, rng):
        return observation.channel if hasattr(self, "is_frozen") else super().act(observation, rng)

    def freeze(self):
        self.is_frozen = True


class InPlace(Bandit):
    def freeze(self):
        self.value *= 1024


class Reversible(InPlace):
    def unfreeze(self):
        self.value /= 1024


def learn(learner, episodes, **arguments):
    return mmfq.learn(learner, "paper", episodes=episodes, set=SMALL, **arguments)


@pytest.mark.parametrize("kind", [Bandit, Slotted, Flagged, Reversible])
def test_two_calls_equal_one_of_twice_the_length_even_around_an_evaluation(kind):
    whole, halves = kind(), kind()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        history = learn(halves, 2)
        mmfq.evaluate(halves, "paper", episodes=1, set=SMALL)
        assert history + learn(halves, 2) == learn(whole, 4)
    np.testing.assert_equal((halves.value, halves.noise), (whole.value, whole.noise))


def test_a_learner_is_frozen_after_each_call_unless_told_not_to_be():
    learner = Bandit()
    learn(learner, 1)
    assert learner.noise == 0
    learn(learner, 1, freeze=False)
    assert learner.noise == pytest.approx(0.99**40)


def test_a_change_since_the_last_call_is_kept():
    learner = Bandit()
    learn(learner, 1)
    learner.noise = 5.0
    learn(learner, 1, freeze=False)
    assert learner.noise == pytest.approx(5 * 0.99**20)


def test_a_freeze_that_cannot_be_undone_is_reported_and_can_be_put_off():
    learner = InPlace()
    learn(learner, 1)
    with pytest.warns(RuntimeWarning, match="InPlace.freeze changed `value` in place"):
        learn(learner, 1)
    learner = InPlace()
    assert learn(learner, 1, freeze=False) + learn(learner, 1) == learn(InPlace(), 2)


def test_a_copy_of_a_learner_goes_on_as_the_learner_does():
    learner = Bandit()
    learn(learner, 1)
    twins = [copy.deepcopy(learner), pickle.loads(pickle.dumps(learner)), learner]
    assert [learn(twin, 1) for twin in twins] == [learn(Bandit(), 2)[1:]] * 3


class Stay:
    slots_left = None

    def act(self, observation, rng):
        return observation.channel

    def learn(self, outcome, observation):
        if self.slots_left is not None:
            self.slots_left -= 1
            if self.slots_left == 0:
                raise KeyboardInterrupt


def test_each_seed_has_its_own_next_episode_and_first_episode_picks_one():
    first, second = (learn(Stay(), 3, seed=seed) for seed in (0, 1))
    learner = Stay()
    assert [learn(learner, 1, seed=seed)[0] for seed in (0, 1, 0)] == [first[0], second[0], first[1]]
    assert learn(learner, 1, first_episode=0) + learn(learner, 2) == first


def test_an_interrupted_call_keeps_the_episodes_that_ended():
    learner = Stay()
    learner.slots_left = 50
    with pytest.raises(KeyboardInterrupt):
        learn(learner, 5)
    assert learn(learner, 1) == learn(Stay(), 3)[2:]


def test_a_refused_call_leaves_the_learner_frozen():
    learner = Bandit()
    learn(learner, 1)
    with pytest.raises(ValueError, match="`first_episode` is -1"):
        learn(learner, 1, first_episode=-1)
    assert learner.noise == 0
    with pytest.raises(TypeError, match="is no learner"):
        learn(type("Rule", (), {"act": Stay.act})(), 1)
