"""Times one job on one core: serve.py JOB PRESET PAIRS CHANNELS WIDTH_M DEPTH_M.

Each line of standard input is a number of seconds to work for, and is answered with the seconds that a slot took.
"""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice


def slots(job: str, preset: str, pairs: str, channels: str, width_m: str, depth_m: str) -> Iterator[object]:
    # Imported late, so that JAX sizes its thread pool after the process is pinned.
    import world as w

    size = {"pairs": int(pairs), "channels": int(channels), "width_m": float(width_m), "depth_m": float(depth_m)}
    scenario = replace(w.PRESETS[preset], **size)
    if job == "train":
        from learner import train

        return train(scenario, 10**9, 0)
    if job == "ippo":
        import ippo

        # Its first update comes late, and compiles too.
        return islice(ippo.train(scenario, 10**9, 0), ippo.ROLLOUT_SLOTS, None)
    world = w.World(scenario, 0)
    if job == "plan":
        from planner import planner

        return (world.step(planner(world)) for _ in count())
    actions = world.rng.integers(0, scenario.channels, (64, scenario.pairs))
    return (world.step(actions[slot % 64]) for slot in count())


def answer(work: Iterator[object]) -> None:
    list(islice(work, 20))  # compiles
    for line in sys.stdin:
        began, done = time.perf_counter(), 0
        while time.perf_counter() - began < float(line):
            done += len(list(islice(work, 4)))
        print((time.perf_counter() - began) / done, flush=True)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    answer(slots(*sys.argv[1:]))
