"""`Worlds` as a batched TorchRL environment."""

import copy
import os
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from mmfq._core import Observation, Outcome, Worlds
from mmfq._infos import optional_infos

# All pairs are one group, under the name that TorchRL's PettingZoo wrapper gives them.
GROUP = "pair"


def _bounded(bounds: tuple[NDArray[np.float32], NDArray[np.float32]], outer: tuple[int, ...]) -> Bounded:
    low, high = (torch.tensor(bound) for bound in bounds)
    return Bounded(low, high, low.shape).expand(*outer, len(low))


class SwarmEnv(EnvBase):  # type: ignore[misc]
    """`count` worlds that step together. Observations and actions are those of `mmfq.parallel_env`."""

    def __init__(
        self,
        scenario: str | os.PathLike[str] = "open-air",
        count: int = 1,
        *,
        set: dict[str, Any] | None = None,
        seed: int | None = None,
        held_out: bool = False,
        sensed_power: bool = False,
        with_state: bool = False,
        threads: int | None = None,
        device: torch.device | str = "cpu",
    ) -> None:
        make_worlds = partial(
            Worlds, scenario, count, set=copy.deepcopy(set), sensed_power=sensed_power, threads=threads
        )
        worlds = make_worlds(seed=seed, held_out=held_out)
        super().__init__(device=device, batch_size=[count])
        self._make_worlds = make_worlds
        self._worlds = worlds
        self._sensed_power = sensed_power
        self._with_state = with_state
        self._next_seed: int | None = None

        # One world's opening slot shows the sizes and the outcome's fields, and leaves the others' episodes alone.
        sample = Worlds(scenario, set=set, sensed_power=sensed_power, threads=threads)
        observation = sample.reset()
        self._n_channels = observation.n_channels
        self._n_actions = observation.n_channels * observation.n_power_levels
        self._info_names = ["throughput", "risk", *optional_infos(sample.outcome)]
        self.max_steps: int = worlds.scenario["episode"]["slots"]
        n_pairs = observation.channel.shape[1]
        self.group_map = {GROUP: [f"{GROUP}_{pair}" for pair in range(n_pairs)]}
        self._describe((count, n_pairs))

    def _describe(self, pairs: tuple[int, int]) -> None:
        def of_pairs(**specs: Any) -> Composite:
            return Composite({GROUP: Composite(specs, shape=pairs)}, shape=self.batch_size, device=self.device)

        infos = Composite({name: Unbounded((*pairs, 1)) for name in self._info_names}, shape=pairs)
        rows = _bounded(self._worlds.vector_bounds(sensed_power=self._sensed_power), pairs)
        observation_spec = of_pairs(observation=rows, info=infos)
        if self._with_state:
            observation_spec["state"] = _bounded(self._worlds.state_bounds(), pairs[:1]).to(self.device)
        self.observation_spec = observation_spec
        self.action_spec = of_pairs(action=Categorical(self._n_actions, pairs))
        self.reward_spec = of_pairs(reward=Unbounded((*pairs, 1)))
        flags = {name: Categorical(2, (pairs[0], 1), dtype=torch.bool) for name in ("done", "terminated", "truncated")}
        self.done_spec = Composite(flags, shape=self.batch_size, device=self.device)

    def hold_out(self) -> None:
        """From the next `reset` on, plays the held-out episodes of its seed from the first."""
        self._worlds = self._make_worlds(seed=self._worlds.seed, held_out=True)

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None = None, seed: int | None = None, **_: Any) -> TensorDictBase:
        wanted = None if tensordict is None else tensordict.get("_reset", None)
        if wanted is not None and not wanted.all():
            raise ValueError("only some worlds were to be reset, but they step together; reset all of them")
        observation = self._worlds.reset(seed=self._next_seed if seed is None else seed)
        self._next_seed = None
        return self._tensors(observation, self._worlds.outcome)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = tensordict.get((GROUP, "action")).numpy(force=True)
        if (unknown := actions[(actions < 0) | (actions >= self._n_actions)]).size:
            raise ValueError(f"got the action {unknown[0]}; choose from 0 to {self._n_actions - 1}")
        levels, channels = np.divmod(actions, self._n_channels)
        observation, outcome = self._worlds.step(channels, levels)
        return self._tensors(observation, outcome, reward=torch.tensor(outcome.reward[..., None]))

    def _tensors(self, observation: Observation, outcome: Outcome, **more: torch.Tensor) -> TensorDictBase:
        """An episode's end is truncation. The outcome's arrays are shared and read-only, so they are copied."""
        rows = torch.from_numpy(observation.vector(sensed_power=self._sensed_power))
        infos = {name: torch.tensor(getattr(outcome, name)[..., None]) for name in self._info_names}
        is_over = torch.full((len(rows), 1), observation.is_last)
        tensors = {
            GROUP: TensorDict({"observation": rows, "info": infos, **more}, batch_size=rows.shape[:2]),
            "done": is_over,
            "terminated": torch.zeros_like(is_over),
            "truncated": is_over.clone(),
        }
        if self._with_state:
            tensors["state"] = torch.from_numpy(np.stack([self._worlds.state(world) for world in range(len(rows))]))
        return TensorDict(tensors, batch_size=self.batch_size, device=self.device)
