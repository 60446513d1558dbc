"""Our MAPPO against BenchMARL's. Each picks its learning rate on one seed, and is then scored on three others."""

import contextlib
import io
import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import marl
import torch
from torchrl.envs.utils import ExplorationType, set_exploration_type

import mmfq
from mmfq.torchrl import SwarmEnv, SwarmTask

PAIRS, EPISODE_SLOTS, EPISODES, HELD_OUT_EPISODES = 10, 1000, 48, 16
SCENARIO = {"swarm.pairs": PAIRS, "spectrum.channels": 6, "episode.slots": EPISODE_SLOTS}
RATES = (1e-3, 3e-3, 1e-2, 3e-2)
TUNING_SEED, SEEDS = 100, (0, 1, 2)
MARGIN = 0.02


def ours(rate: float, seed: int, folder: Path) -> float:
    keys = marl.keys_of_mmfq("mappo", PAIRS) | {"train.learning_rate": rate, "train.episodes": EPISODES}
    mmfq.train("open-air", folder / "run", algorithm="mappo", set=SCENARIO | keys, seed=seed, threads=1)
    return mmfq.evaluate(folder / "run", "open-air", set=SCENARIO, episodes=HELD_OUT_EPISODES, seed=seed)["reward"]


def theirs(rate: float, seed: int, folder: Path) -> float:
    """It learns on the same flights, eight at a time, and like ours draws its actions when it is scored."""
    task = SwarmTask("open-air", set=SCENARIO, threads=1)
    with contextlib.redirect_stderr(io.StringIO()):
        run = marl.experiment("mappo", task, folder, worlds=8, slots=EPISODES * EPISODE_SLOTS, rate=rate, seed=seed)
        run.run()
    held_out = SwarmEnv("open-air", HELD_OUT_EPISODES, set=SCENARIO, seed=seed, held_out=True, threads=1)
    with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
        return float(held_out.rollout(EPISODE_SLOTS, run.policy)["next", "pair", "reward"].mean())


def tuned_score(name: str, learn: Callable[[float, int, Path], float]) -> float:
    def score(rate: float, seed: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return learn(rate, seed, Path(folder))

    tried = {rate: score(rate, TUNING_SEED) for rate in RATES}
    best = max(RATES, key=tried.__getitem__)
    scores = [score(best, seed) for seed in SEEDS]
    print(f"{name}: tried {', '.join(f'{rate}: {reward:.3f}' for rate, reward in tried.items())}")
    print(f"{name}: {statistics.mean(scores):.3f} at {best}, from {', '.join(f'{s:.3f}' for s in scores)}", flush=True)
    return statistics.mean(scores)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    of_random = [mmfq.evaluate("random", "open-air", set=SCENARIO, episodes=HELD_OUT_EPISODES, seed=s) for s in SEEDS]
    print(f"random: {statistics.mean(result['reward'] for result in of_random):.3f}")
    if tuned_score("mmfq", ours) < tuned_score("BenchMARL", theirs) - MARGIN:
        sys.exit(f"mmfq's mappo ends more than {MARGIN} under BenchMARL's")
