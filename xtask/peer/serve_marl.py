"""Times BenchMARL through PettingZoo on one core: serve_marl.py ALGORITHM PRESET [KEY=VALUE ...].

Speaks as serve.py does, but answers only at the end of a rollout. `serve_marl.py keys ALGORITHM PAIRS` prints the keys
that give mmfq the same networks and samples.
"""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import marl
import numpy as np
from benchmarl.environments.pettingzoo.common import PettingZooClass
from benchmarl.experiment import Callback
from gymnasium.spaces import Box
from torchrl.envs import PettingZooWrapper

from mmfq._parallel import Row, SwarmEnv

# More environments share each call of the policy. This many were the quickest.
WORLDS = 8


class WithMeanState(SwarmEnv):
    """Its state is the mean of the pairs' rows, which is what mmfq's mixer and central critic read. With the rows side
    by side, BenchMARL's networks would be far larger than ours."""

    def __init__(self, preset: str, changes: dict[str, float], seed: int | None) -> None:
        super().__init__(preset, changes, False, None, seed, threads=1)
        row = self.observation_space("pair_0")
        self.state_space = Box(row.low, row.high)

    def _rows(self, observation: Any) -> dict[str, Row]:
        self._mean = np.mean(observation.vector()[0], axis=0)
        return super()._rows(observation)

    def state(self) -> Row:
        return self._mean


class Task(PettingZooClass):  # type: ignore[misc]
    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: int | None, device: str) -> Callable[[], Any]:
        preset, changes = self.name, self.config["changes"]
        return lambda: PettingZooWrapper(WithMeanState(preset, changes, seed), return_state=True)

    def supports_discrete_actions(self) -> bool:
        return True


class Answer(Callback):  # type: ignore[misc]
    """Waits for a line before each stretch. The first rollout only warms up."""

    def __init__(self) -> None:
        super().__init__()
        self.began: float | None = None
        self.wanted_s, self.slots = 0.0, 0

    def on_batch_collected(self, batch: Any) -> None:
        self.slots += batch.numel()
        if self.began is not None:
            if (taken_s := time.perf_counter() - self.began) < self.wanted_s:
                return
            print(taken_s / self.slots, file=sys.__stdout__, flush=True)
        if not (line := sys.stdin.readline()):
            sys.exit()
        self.wanted_s, self.slots, self.began = float(line), 0, time.perf_counter()


def serve(algorithm: str, preset: str, *words: str) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    changes = {key: float(value) for key, value in (word.split("=") for word in words)}
    task = Task(preset, {"changes": changes, "max_cycles": 2000})
    with tempfile.TemporaryDirectory() as folder:
        run = marl.experiment(algorithm, task, Path(folder), worlds=WORLDS, slots=1 << 30, rate=1e-3, seed=0)
        run.callbacks.append(Answer())
        run.run()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "keys":
        print(*(f"{key}={value}" for key, value in marl.keys_of_mmfq(sys.argv[2], int(sys.argv[3])).items()))
    else:
        serve(*sys.argv[1:])
