"""What TensorBoard, editors and Jupyter make of our files."""

import csv
import json
import tomllib
from pathlib import Path

import jsonschema
import nbclient
import nbformat
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mmfq

ROOT = Path(__file__).parents[3]
SMALL = {"swarm.pairs": 20, "spectrum.channels": 12, "episode.slots": 50}


def curve(folder, tag):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def column(file, name):
    rows = csv.DictReader(file.read_text().splitlines())
    return [(int(row["slots"]), pytest.approx(float(row[name]), abs=1e-6)) for row in rows]


def test_tensorboard_reads_each_point_once_through_a_resumed_and_an_adapted_run(tmp_path):
    run, board = tmp_path / "run", tmp_path / "board"
    # Three episodes end within a round of the meta loop, which the resumed run plays again.
    for episodes in [3, 6, 6]:
        keys = SMALL | {"train.episodes": episodes, "train.held_out_every_episodes": 2, "listeners": []}
        mmfq.train("paper", run, set=keys, resume=True, tensorboard=board)
        assert curve(board, "learning/reward") == column(run / "metrics.csv", "reward")
        assert curve(board, "learning/risk") == [(50 * (episode + 1), 0) for episode in range(episodes)]
        assert curve(board, "held-out/fairness") == column(run / "held-out.csv", "fairness")
    mmfq.adapt(run, "paper", tmp_path / "adapted", set=SMALL, tensorboard=tmp_path / "other")
    assert curve(tmp_path / "other", "learning/success") == column(tmp_path / "adapted/metrics.csv", "success")


def test_tensorboard_has_each_episode_before_the_next_begins(tmp_path):
    seen = []

    class Looks:
        version = "1"

        def __init__(self, *_):
            pass

        def act(self, observation, rng):
            if observation.slot == 0:
                seen.append(len(curve(tmp_path / "board", "learning/reward")) if seen else 0)
            return observation.channel

        def learn(self, *_):
            pass

        def weights(self):
            return {"nothing": np.zeros(1, np.float32)}

        def set_weights(self, weights):
            pass

    keys = SMALL | {"train.episodes": 3}
    own = {"looks": Looks}
    mmfq.train("paper", tmp_path / "run", algorithm="looks", own=own, set=keys, tensorboard=tmp_path / "board")
    assert seen[:3] == [0, 1, 2]


def validator(kind):
    schema = json.loads((ROOT / f"docs/schemas/{kind}.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_schemas_pass_our_files(tmp_path):
    mmfq.train("half-blind", tmp_path, set={"train.episodes": 1, "episode.slots": 5})
    scenarios = [*ROOT.glob("scenarios/*.toml"), tmp_path / "settings.toml"]
    sweeps = [*ROOT.glob("sweeps/*.toml"), *ROOT.glob("crates/*/benchmark/*.toml")]
    sweeps.append(Path(__file__).with_name("awkward.toml"))
    for kind, files in [("scenario", scenarios), ("sweep", sweeps)]:
        assert len(files) > 1
        for file in files:
            validator(kind).validate(tomllib.loads(file.read_text()))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("scenario", "swarm.pair = 5"),
        ("scenario", "swarm.pairs = 0"),
        ("scenario", "jammers.path = 'spiral'"),
        ("scenario", "listeners = [{ height = 3 }]"),
        ("sweep", "sedes = 3"),
        ("sweep", "vary.swarm.pairs = 5"),
        ("sweep", "experiments = [{ cases = [{ set = { train.discount = 2 } }] }]"),
        ("sweep", "tuning.search.mfq.train.rate = [1]"),
    ],
)
def test_the_schemas_catch_slips(kind, text):
    assert not validator(kind).is_valid(tomllib.loads(text))


def test_the_citation_names_this_version():
    assert f"\nversion: {mmfq.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_notebook_runs_from_a_scenario_to_a_figure(tmp_path):
    notebook = nbformat.read(ROOT / "crates/mmfq-py/examples/first_figure.ipynb", as_version=4)
    nbformat.validate(notebook)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert "Number of channels" in shown[-1]["image/svg+xml"]
