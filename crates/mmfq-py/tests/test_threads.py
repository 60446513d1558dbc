import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import mmfq

SHORT = {"episode.slots": 2}
# The kernel shares out the first for its size, and the second for its many pairs on each channel.
LARGE = SHORT | {"swarm.pairs": 2100, "spectrum.channels": 4}
CROWDED = SHORT | {"swarm.pairs": 300, "spectrum.channels": 1}
# Only a child that hangs waits this long.
PATIENCE_S = 120

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")


class Stay:
    def __init__(self, scenario=None, seed=None):
        self.threads = set()

    def act(self, observation, rng):
        self.threads.add(threading.get_ident())
        return observation.channel

    def learn(self, outcome, observation):
        self.threads.add(threading.get_ident())


def step(worlds):
    return worlds.step(worlds.reset(seed=0).channel)[1].reward.tolist()


def sweep(folder, threads):
    file = folder / "sweep.toml"
    file.write_text("scenarios = 'open-air'\npolicies = ['random']\nseeds = 1\nevaluation_episodes = 1\n")
    mmfq.sweep(file, folder / "out", set=LARGE, threads=threads)
    return (folder / "out/results.csv").read_text()


def replay(folder, threads):
    mmfq.replay(Stay(), "open-air", folder / "page.html", versus="random", set=LARGE, threads=threads)
    return (folder / "page.html").read_text()


def train(folder, threads):
    run = mmfq.train("open-air", folder / "run", set=LARGE | {"train.episodes": 1}, threads=threads)
    adapted = mmfq.adapt(run["folder"], "open-air", folder / "adapted", set=LARGE, threads=threads)
    return run["history"], adapted["history"]


def loaded_policy(folder, threads):
    policy = mmfq.load_policy("first-fit", "open-air", set=LARGE, threads=threads)
    return policy.act(mmfq.Worlds("open-air", 2, set=LARGE).reset(), np.random.default_rng(0)).tolist()


def environment(folder, threads):
    return mmfq.parallel_env("open-air", set=LARGE, threads=threads).reset(seed=0)[1]


CALLS = {
    "many worlds": lambda _, threads: step(mmfq.Worlds("paper", 64, threads=threads)),
    "large world": lambda _, threads: step(mmfq.Worlds("open-air", set=LARGE, threads=threads)),
    "crowded world": lambda _, threads: step(mmfq.Worlds("open-air", set=CROWDED, threads=threads)),
    "environment": environment,
    "evaluate a rule": lambda _, threads: mmfq.evaluate("random", "open-air", episodes=2, set=LARGE, threads=threads),
    "evaluate own": lambda _, threads: mmfq.evaluate(Stay(), "open-air", episodes=2, set=LARGE, threads=threads),
    "learn": lambda _, threads: mmfq.learn(Stay(), "open-air", episodes=2, set=CROWDED, threads=threads),
    "trace": lambda _, threads: mmfq.trace("random", "open-air", set=LARGE, threads=threads)["reward"].tolist(),
    "loaded policy": loaded_policy,
    "replay": replay,
    "sweep": sweep,
    "train and adapt": train,
}


def in_a_forked_child(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()))
    child.start()
    theirs.close()
    try:
        assert ours.poll(PATIENCE_S), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


@needs_fork
@pytest.mark.parametrize("call", CALLS)
def test_a_forked_child_and_any_threads_give_the_parents_result(call, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("call") for _ in range(4)]
    expected = CALLS[call](folders[0], None)
    assert CALLS[call](folders[1], 1) == expected
    assert in_a_forked_child(lambda: [CALLS[call](folders[2], None), CALLS[call](folders[3], 3)]) == [expected] * 2


@needs_fork
@pytest.mark.parametrize(("count", "changes"), [(64, {}), (1, {"swarm.pairs": 501}), (1, LARGE), (1, CROWDED)])
def test_a_forked_child_steps_or_drops_the_worlds_that_its_parent_stepped(count, changes):
    kept, dropped = ([mmfq.Worlds("open-air", count, set=changes, threads=2)] for _ in range(2))
    expected = step(kept[0])
    step(dropped[0])
    assert in_a_forked_child(lambda: dropped.clear() or step(kept[0])) == expected
    assert step(kept[0]) == expected


@needs_fork
def test_forked_children_of_an_unseeded_environment_fly_their_own_flights():
    env = mmfq.parallel_env("paper")
    env.reset()
    rows = [in_a_forked_child(lambda: env.reset()[0]["pair_0"]) for _ in range(2)] + [env.reset()[0]["pair_0"]]
    assert len(np.unique(rows, axis=0)) == 3


@pytest.mark.parametrize("call", CALLS)
def test_every_call_refuses_zero_threads(call, tmp_path):
    with pytest.raises(ValueError, match="`threads` is 0; set it between 1 and 1024"):
        CALLS[call](tmp_path, 0)


COUNT_THREADS = """
import os, sys, mmfq
threads, count = int(sys.argv[1]), lambda: len(os.listdir("/proc/self/task"))
class Counter:
    def act(self, observation, rng):
        print(count() - before)
        return observation.channel
    def learn(self, outcome, observation):
        pass
import numpy, pettingzoo
before, large = count(), {"swarm.pairs": 2100, "episode.slots": 1}
if sys.argv[2] == "parallel_env":
    env = mmfq.parallel_env("open-air", set=large, threads=threads)
    env.reset()
    print(count() - before)
else:
    getattr(mmfq, sys.argv[2])(Counter(), "open-air", episodes=1, set=large, threads=threads)
"""


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="counts threads as Linux lists them")
@pytest.mark.parametrize("call", ["evaluate", "learn", "parallel_env"])
@pytest.mark.parametrize(("threads", "started"), [(1, 0), (5, 5)])
def test_a_call_starts_the_threads_that_it_was_given_and_no_others(call, threads, started):
    words = [sys.executable, "-c", COUNT_THREADS, str(threads), call]
    assert int(subprocess.run(words, check=True, capture_output=True).stdout) == started


def test_own_code_stays_on_the_calling_thread_while_a_large_swarm_uses_others():
    learner = Stay()
    mmfq.learn(learner, "open-air", episodes=1, set=LARGE, threads=2)
    mmfq.evaluate(learner, "open-air", episodes=1, set=LARGE, threads=2)
    assert learner.threads == {threading.get_ident()}

    class Interrupted:
        def act(self, observation, rng):
            raise KeyboardInterrupt("mine")

    with pytest.raises(KeyboardInterrupt, match="mine"):
        mmfq.evaluate(Interrupted(), "open-air", set=LARGE, threads=2)
