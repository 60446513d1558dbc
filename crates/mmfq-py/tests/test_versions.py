import csv
import importlib
import os
import subprocess
import sys
import warnings

import pytest

import mmfq
from mmfq._version import version_of

SMALL = {"swarm.pairs": 12, "spectrum.channels": 8, "episode.slots": 20}
SOURCE = """
import dataclasses, functools
import numpy as np

STRIDE = 0
OFFSETS = np.array([0, 0])
NAMES = {"a", "b", "c", "d"}
MEMO = {}

@dataclasses.dataclass
class Options:
    step: int = 0

OPTIONS = Options(step=0)

@functools.cache
def extra():
    return 0

def make(rate):
    return lambda: rate

enclosed = make(0)

class Base:
    gain = 0

class Other(Base):
    gain = 1

class Mine(Base):
    def __init__(self, scenario, spread=0):
        self.spread = spread + len(NAMES) * 0

    def act(self, observation, rng):
        MEMO[observation.slot] = observation.slot in {"x", "y", "z"}
        stride = 0 + STRIDE + OFFSETS[0] + OPTIONS.step + extra() + enclosed() + self.gain + self.spread
        return np.arange(len(observation.channel)) * stride % observation.n_channels
"""
# Each makes the pairs spread over the band, where they had all crowded on channel 0.
EDITS = {
    "method": ("stride = 0 +", "stride = 1 +"),
    "constant": ("STRIDE = 0", "STRIDE = 1"),
    "array": ("[0, 0]", "[1, 0]"),
    "instance": ("Options(step=0)", "Options(step=1)"),
    "decorated function": ("return 0", "return 1"),
    "closure": ("make(0)", "make(1)"),
    "class attribute": ("gain = 0", "gain = 1"),
    "new class attribute": ("class Mine(Base):", "class Mine(Base):\n    gain = 1"),
    "base": ("Mine(Base)", "Mine(Other)"),
    "default": ("spread=0", "spread=1"),
}


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "edited.py").write_text(SOURCE)
    (tmp_path / "sweep.toml").write_text("scenarios = 'paper'\npolicies = ['mine']\nseeds = 1\nevaluation_episodes = 1")
    monkeypatch.syspath_prepend(tmp_path)
    # Python takes a cached compilation for current if an edit keeps the file's size and second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("edited")
    del sys.modules["edited"]


def sweep(folder, own):
    """The cells played, and the reward reported."""
    played = mmfq.sweep(folder / "sweep.toml", folder / "out", own={"mine": own}, set=SMALL)["played"]
    with (folder / "out/results.csv").open() as file:
        return played, next(float(row[row.index("reward") + 1]) for row in csv.reader(file) if "reward" in row)


def reward(own):
    return mmfq.evaluate(own(None), "paper", episodes=1, set=SMALL)["reward"]


@pytest.mark.filterwarnings("ignore:.*has changed since it was imported")
@pytest.mark.parametrize("edit", EDITS)
def test_old_code_is_never_stored_for_an_edited_file(edit, module, tmp_path):
    (tmp_path / "edited.py").write_text(SOURCE.replace(*EDITS[edit]))
    _, stale = sweep(tmp_path, module.Mine)
    assert stale == reward(module.Mine)
    importlib.reload(module)
    played, fresh = sweep(tmp_path, module.Mine)
    assert (played, fresh) == (1, reward(module.Mine))
    assert fresh != stale


def test_an_edited_function_that_was_not_reloaded_is_reported(module, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        version_of(module.Mine)
    (tmp_path / "edited.py").write_text(SOURCE.replace(*EDITS["method"]))
    with pytest.warns(RuntimeWarning, match="`Mine.act` in .*edited.py has changed since it was imported"):
        sweep(tmp_path, module.Mine)


def test_a_constant_set_by_the_user_is_an_edit_and_the_policys_own_cache_is_not(module, tmp_path):
    assert [sweep(tmp_path, module.Mine)[0] for _ in range(3)] == [1, 0, 0]
    module.STRIDE = 1
    assert sweep(tmp_path, module.Mine) == (1, reward(module.Mine))


def test_every_process_finds_the_same_version_in_a_script_or_a_module(module, tmp_path):
    file = tmp_path / "edited.py"
    file.write_text(SOURCE + "if __name__ == '__main__':\n    import mmfq._version as v; print(v.version_of(Mine))\n")
    expected = version_of(importlib.reload(module).Mine)
    for hash_seed in ("1", "2"):
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.run([sys.executable, file], env=variables, check=True, capture_output=True, text=True)
        assert printed.stdout.strip() == expected


def test_a_class_without_source_needs_a_version(module, tmp_path):
    (tmp_path / "edited.py").unlink()
    with pytest.raises(ValueError, match="cannot read the source .* give it a `version` attribute"):
        version_of(module.Mine)
    module.Mine.version = 3
    assert version_of(module.Mine) == "3"
