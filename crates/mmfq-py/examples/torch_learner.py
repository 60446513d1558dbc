"""Q-learning in PyTorch. This script is the whole `mmfq` command with the learner added:

python torch_learner.py train paper --algorithm torch-q --set train.episodes=8 --out runs/torch
python torch_learner.py adapt runs/torch contested --out runs/torch-contested
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import mmfq

# A pair's chance to choose again in a slot. If all moved at once, last slot's neighbours would predict nothing.
RECONSIDER = 0.3
DISCOUNT = 0.5


def features(observation: mmfq.Observation) -> torch.Tensor:
    """What each pair knows of each channel: (worlds, pairs, channels, 6)."""
    channels = np.arange(observation.n_channels)
    of_channel = [
        np.minimum(observation.neighbours, 3) / 2,
        observation.jammed,
        observation.channel[..., None] == channels,
        2 * channels / observation.n_channels - 1,
    ]
    of_pair = [observation.success[..., None], observation.risk[..., None]]
    return torch.from_numpy(np.stack(np.broadcast_arrays(*of_channel, *of_pair), axis=-1, dtype=np.float32))


class TorchQ:
    """One small network scores each channel, and all pairs share it."""

    worlds_at_once = 4

    def __init__(self, scenario: dict[str, Any], seed: int, rate: float = 0.01, hidden: int = 16) -> None:
        self.network = torch.nn.Sequential(torch.nn.Linear(6, hidden), torch.nn.ReLU(), torch.nn.Linear(hidden, 1))
        # PyTorch's global generator is shared with the cells that a sweep plays at the same time.
        generator = torch.Generator().manual_seed(seed)
        for parameter in self.network.parameters():
            torch.nn.init.uniform_(parameter, -0.3, 0.3, generator=generator)
        self.optimiser = torch.optim.Adam(self.network.parameters(), lr=rate)
        self.temperature = 0.05

    @torch.no_grad()
    def scores(self, observation: mmfq.Observation) -> NDArray[np.float32]:
        return self.network(features(observation))[..., 0].numpy()

    def act(self, observation: mmfq.Observation, rng: np.random.Generator) -> NDArray[np.int64]:
        self.last = observation
        scores = self.scores(observation)
        # Adding Gumbel noise and taking the best draws from the Boltzmann distribution.
        drawn = (scores + self.temperature * rng.gumbel(size=scores.shape)).argmax(axis=-1)
        return np.where(rng.random(drawn.shape) < RECONSIDER, drawn, observation.channel)

    def learn(self, outcome: mmfq.Outcome, observation: mmfq.Observation) -> None:
        """Q(o, a) moves toward r + γ max Q(o′, ·), also in the last slot: an episode's end is truncation."""
        channel = torch.from_numpy(observation.channel)[..., None, None]
        q_taken = self.network(features(self.last).take_along_dim(channel, dim=-2))[..., 0, 0]
        td_target = torch.from_numpy(outcome.reward + DISCOUNT * self.scores(observation).max(axis=-1))
        self.optimiser.zero_grad()
        torch.nn.functional.mse_loss(q_taken, td_target).backward()
        self.optimiser.step()

    def freeze(self) -> None:
        self.temperature = 0.02

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self.network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


if __name__ == "__main__":
    # More threads only slow so small a network, and their number may change its rounding.
    torch.set_num_threads(1)
    mmfq.main({"torch-q": TorchQ})
