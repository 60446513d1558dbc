"""A linear learner in NumPy, with every optional method. This script is the whole `mmfq` command with it added:

python numpy_learner.py train paper --algorithm linear --set train.episodes=8 --out runs/linear
python numpy_learner.py adapt runs/linear contested --out runs/linear-contested
python numpy_learner.py train paper --algorithm linear --set meta.method=reptile --set train.episodes=8 --out runs/meta
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import mmfq

Floats = NDArray[np.float32]
N_FEATURES = 5
# A pair's chance to choose again in a slot. If all moved at once, last slot's neighbours would predict nothing.
RECONSIDER = 0.3


def features(observation: mmfq.Observation) -> Floats:
    """What each pair knows of each channel: (worlds, pairs, channels, features)."""
    channels = np.arange(observation.n_channels)
    is_own = observation.channel[..., None] == channels
    columns = (
        1.0,
        observation.neighbours > 0,
        observation.jammed,
        is_own * observation.success[..., None],
        channels / observation.n_channels,
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)


class Linear:
    """Predicts a channel's reward as a weighted sum of its features. All pairs share the weights."""

    # Arrays have an axis of worlds first: up to 4 in training, and 1 when it is scored.
    worlds_at_once = 4

    def __init__(self, scenario: dict[str, Any], seed: int, rate: float = 0.1) -> None:
        self.weight = np.zeros(N_FEATURES, np.float32)
        self.rate = rate
        self.temperature = 0.05

    def scores(self, observation: mmfq.Observation) -> Floats:
        return features(observation) @ self.weight

    def act(self, observation: mmfq.Observation, rng: np.random.Generator) -> NDArray[np.int64]:
        inputs = features(observation)
        # Adding Gumbel noise and taking the best draws from the Boltzmann distribution.
        drawn = (inputs @ self.weight + self.temperature * rng.gumbel(size=inputs.shape[:-1])).argmax(axis=-1)
        channel = np.where(rng.random(drawn.shape) < RECONSIDER, drawn, observation.channel)
        self.taken = np.take_along_axis(inputs, channel[..., None, None], axis=-2).reshape(-1, N_FEATURES)
        return channel

    def learn(self, outcome: mmfq.Outcome, observation: mmfq.Observation) -> None:
        self.remember(outcome, observation)
        self.weight -= self.rate * self.gradient()["weight"]

    def freeze(self) -> None:
        self.temperature = 0.02

    # For run folders, adaptation and pre-training.

    def weights(self) -> dict[str, Floats]:
        return {"weight": self.weight}

    def set_weights(self, weights: dict[str, Floats]) -> None:
        self.weight = weights["weight"]

    # For the meta loop, which makes the updates itself.

    def remember(self, outcome: mmfq.Outcome, observation: mmfq.Observation) -> bool:
        self.reward = outcome.reward.ravel()
        return True

    def gradient(self) -> dict[str, Floats]:
        """That of half the mean squared error over the last slot."""
        error = self.taken @ self.weight - self.reward
        return {"weight": (error[:, None] * self.taken).mean(axis=0)}


if __name__ == "__main__":
    mmfq.main({"linear": Linear})
