"""A rule and a learner of your own. This script is the whole `mmfq` command with both added:

python own_policy.py evaluate quietest contested
python own_policy.py replay quietest contested --versus least-used --out quietest.html
python own_policy.py train contested --algorithm bandit --set train.episodes=5 --out runs/bandit
python own_policy.py sweep my-sweep.toml --out results/mine
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import mmfq


class Quietest:
    """After a failure, moves to the channel with the fewest neighbours that is not jammed."""

    def __init__(self, scenario: dict[str, Any]) -> None:
        pass

    def act(self, observation: mmfq.Observation, rng: np.random.Generator) -> NDArray[np.int64]:
        load = observation.neighbours + 100.0 * observation.jammed + rng.random(observation.neighbours.shape)
        return np.where(observation.success > 0, observation.channel, load.argmin(axis=1))


class Bandit:
    """Each pair tracks its mean reward on every channel. A sweep sets `rate` as `options.rate`."""

    # Which channel is good changes as the swarm flies, so what it learned in training soon goes stale.
    learns_while_scored = True

    def __init__(self, scenario: dict[str, Any], seed: int, rate: float = 0.2) -> None:
        self.value = np.ones((scenario["swarm"]["pairs"], scenario["spectrum"]["channels"]), np.float32)
        self.rate = rate
        self.noise = 0.05

    def act(self, observation: mmfq.Observation, rng: np.random.Generator) -> NDArray[np.int64]:
        return np.asarray((self.value + self.noise * rng.random(self.value.shape)).argmax(axis=1))

    def learn(self, outcome: mmfq.Outcome, observation: mmfq.Observation) -> None:
        taken = np.arange(len(self.value)), observation.channel
        self.value[taken] += self.rate * (outcome.reward - self.value[taken])

    def freeze(self) -> None:
        self.noise = 0.001

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return {"value": self.value}

    def set_weights(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self.value = weights["value"]


if __name__ == "__main__":
    mmfq.main({"quietest": Quietest, "bandit": Bandit})
