"""A scenario as a BenchMARL task."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from benchmarl.environments.common import TaskClass
from torchrl.data import Composite
from torchrl.envs import EnvBase, Transform

from mmfq._batched import GROUP, SwarmEnv


def _of_pairs(env: EnvBase, name: str) -> Composite:
    """One entry of a single world's observation spec."""
    group = env.full_observation_spec_unbatched[GROUP]
    return Composite({GROUP: Composite({name: group[name]}, shape=group.shape)})


class SwarmTask(TaskClass):  # type: ignore[misc]
    """For `benchmarl.experiment.Experiment`. With `with_state`, central critics and mixers read the true state."""

    def __init__(
        self,
        scenario: str | os.PathLike[str] = "open-air",
        *,
        set: dict[str, Any] | None = None,
        sensed_power: bool = False,
        with_state: bool = False,
        threads: int | None = None,
    ) -> None:
        config = {"set": set, "sensed_power": sensed_power, "with_state": with_state, "threads": threads}
        super().__init__(Path(scenario).stem, {"scenario": os.fspath(scenario), **config})

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: torch.device | str
    ) -> Callable[[], SwarmEnv]:
        return partial(SwarmEnv, count=num_envs, seed=seed, device=device, **self.config)

    def get_env_transforms(self, env: SwarmEnv) -> list[Transform]:
        """BenchMARL makes its two environments alike, and so would score on the flights that it trains on. It shows
        this method only the one for scoring, which is therefore turned to held-out episodes here."""
        env.hold_out()
        return []

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: EnvBase) -> bool:
        return False

    def max_steps(self, env: EnvBase) -> int:
        return int(env.max_steps)

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return dict(env.group_map)

    def observation_spec(self, env: EnvBase) -> Composite:
        return _of_pairs(env, "observation")

    def info_spec(self, env: EnvBase) -> Composite:
        return _of_pairs(env, "info")

    def state_spec(self, env: EnvBase) -> Composite | None:
        return Composite(state=env.full_observation_spec_unbatched["state"]) if self.config["with_state"] else None

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    def action_mask_spec(self, env: EnvBase) -> None:
        return None

    @staticmethod
    def env_name() -> str:
        return "mmfq"
