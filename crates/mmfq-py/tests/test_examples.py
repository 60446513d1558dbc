"""Takes each example learner, as a script, through train, kill, resume, adapt and a sweep beside ours."""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mmfq

EXAMPLES = Path(__file__).parent.parent / "examples"
SMALL = ["--set=swarm.pairs=30", "--set=spectrum.channels=16", "--set=episode.slots=100"]
LEARNERS = [("numpy_learner.py", "linear"), pytest.param("torch_learner.py", "torch-q", marks=pytest.mark.torch)]
# The margin by which each of the field's baselines is expected to beat random hopping.
MARGIN = 0.05

pytestmark = pytest.mark.parametrize(("script", "name"), LEARNERS)


def words(script, *arguments):
    return [sys.executable, EXAMPLES / script, *arguments, *SMALL]


def command(script, *arguments):
    return subprocess.run(words(script, *arguments), check=True, stdout=subprocess.PIPE, text=True).stdout


def reward(script, policy, scenario, *arguments):
    return json.loads(command(script, "evaluate", policy, scenario, "--episodes=4", "--json", *arguments))["reward"]


def episodes_done(folder):
    return len(mmfq.load_run(folder)["history"]) if (folder / "run.json").exists() else 0


def test_a_killed_run_resumes_bit_for_bit(script, name, tmp_path):
    train = ["train", "paper", f"--algorithm={name}", "--seed=3"]
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    child = subprocess.Popen(words(script, *train, "--set=train.episodes=1000000", "--out", killed))
    try:
        while episodes_done(killed) == 0 and child.poll() is None:
            time.sleep(0.01)
    finally:
        child.kill()
        child.wait()
    assert episodes_done(killed) > 0
    length = f"--set=train.episodes={episodes_done(killed) + 8}"
    command(script, *train, length, "--out", killed, "--resume")
    command(script, *train, length, "--out", unbroken)
    for file in ("weights.safetensors", "metrics.csv", "run.json", "settings.toml"):
        assert (killed / file).read_bytes() == (unbroken / file).read_bytes(), file


def test_it_learns_adapts_and_scores_in_a_sweep_as_its_run_does(script, name, tmp_path):
    command(script, "train", "paper", f"--algorithm={name}", "--set=train.episodes=12", "--out", tmp_path / "run")
    command(script, "adapt", tmp_path / "run", "contested", "--out", tmp_path / "adapted")
    adapted, random = reward(script, tmp_path / "adapted", "contested"), reward(script, "random", "contested")
    assert adapted > random + MARGIN

    sweep = tmp_path / "sweep.toml"
    sweep.write_text(
        f"scenarios = 'paper'\npolicies = ['{name}', 'mfq', 'random']\nseeds = 1\nevaluation_episodes = 4\n"
        "set.train.episodes = 12\n"
    )
    command(script, "sweep", sweep, "--out", tmp_path / "sweep")
    rows = csv.DictReader((tmp_path / "sweep/results.csv").read_text().splitlines())
    rewards = {row["policy"]: float(row["value"]) for row in rows if row["measure"] == "reward"}
    print(f"\npaper: {rewards}; contested: adapted {adapted}, random {random}")
    assert rewards[name] > rewards["random"] + MARGIN
    assert rewards[name] == reward(script, tmp_path / "run", "paper")
