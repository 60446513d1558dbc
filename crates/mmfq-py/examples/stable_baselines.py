"""Trains Stable-Baselines3's PPO, one network for all pairs, and scores it beside the rules.

Needs: pip install stable-baselines3 supersuit
"""

from typing import Any

import supersuit
from stable_baselines3 import PPO

import mmfq

SMALL = {"swarm.pairs": 12, "spectrum.channels": 8, "episode.slots": 200}


class Agent:
    def __init__(self, model: PPO) -> None:
        self.model = model

    def act(self, observation: mmfq.Observation, rng: object) -> Any:
        return self.model.predict(observation.vector())[0]


pairs = supersuit.pettingzoo_env_to_vec_env_v1(mmfq.parallel_env("paper", set=SMALL))
env = supersuit.concat_vec_envs_v1(pairs, 1, base_class="stable_baselines3")
model = PPO("MlpPolicy", env, gamma=0.5, learning_rate=2e-3, n_steps=200, batch_size=400, n_epochs=4).learn(150_000)
for name, policy in {"PPO": Agent(model), "random": "random", "least-used": "least-used"}.items():
    print(f"{name:12}{mmfq.evaluate(policy, 'paper', set=SMALL)['reward']:.3f}")
