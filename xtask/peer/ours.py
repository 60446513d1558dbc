"""Times mmfq's Python interfaces on one thread: ours.py JOB WORLDS PRESET [KEY=VALUE ...]. Speaks as serve.py does."""

import sys
from collections.abc import Iterator
from itertools import cycle

import numpy as np
from serve import answer

import mmfq


def torchrl_slots(count: int, preset: str, changes: dict[str, float]) -> Iterator[object]:
    """Steps as a collector does. No worlds stands for one through TorchRL's PettingZoo wrapper."""
    import torch
    from torchrl.envs import PettingZooWrapper

    from mmfq.torchrl import SwarmEnv

    torch.set_num_threads(1)
    if count == 0:
        env = PettingZooWrapper(mmfq.parallel_env(preset, set=changes, seed=0, threads=1))
    else:
        env = SwarmEnv(preset, count, set=changes, seed=0, threads=1)
    now = env.reset()
    for action in cycle([env.full_action_spec.rand() for _ in range(64)]):
        _, now = env.step_and_maybe_reset(now.update(action))
        yield None


def slots(job: str, count: int, preset: str, changes: dict[str, float]) -> Iterator[object]:
    if job == "TorchRL":
        yield from torchrl_slots(count, preset, changes)
    worlds = mmfq.Worlds(preset, count, set=changes, sensed_power=job == "sensing", threads=1)
    seen = worlds.reset()
    actions = np.random.default_rng(0).integers(0, seen.n_channels, (64, *seen.channel.shape))
    if job in ("batched", "sensing"):
        for channels in cycle(actions):
            if worlds.step(channels)[0].is_last:
                worlds.reset()
            yield None
    env = mmfq.parallel_env(preset, set=changes, seed=0, threads=1)
    for chosen in cycle([dict(zip(env.possible_agents, row[0].tolist(), strict=True)) for row in actions]):
        if not env.agents:
            env.reset()
        yield env.step(chosen)


if __name__ == "__main__":
    job, count, preset, *words = sys.argv[1:]
    answer(slots(job, int(count), preset, {key: float(value) for key, value in (word.split("=") for word in words)}))
