"""Times mmfq's Python interfaces on one thread: ours.py JOB WORLDS PRESET [KEY=VALUE ...]. Speaks as serve.py does."""

import sys
from collections.abc import Iterator
from itertools import cycle

import numpy as np
from serve import answer

import mmfq


def slots(job: str, count: int, preset: str, changes: dict[str, float]) -> Iterator[object]:
    worlds = mmfq.Worlds(preset, count, set=changes, threads=1)
    seen = worlds.reset()
    actions = np.random.default_rng(0).integers(0, seen.n_channels, (64, *seen.channel.shape))
    if job == "batched":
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
