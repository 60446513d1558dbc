"""Follows docs/tutorial.md: saves the files that it shows, runs its commands, and checks what it says of them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[3] / "docs/tutorial.md").read_text()


@pytest.fixture
def shell(tmp_path):
    """Runs a line in an empty folder, where `mmfq` and `python` are those under test."""
    programs, folder = tmp_path / "bin", tmp_path / "folder"
    programs.mkdir()
    folder.mkdir()
    for name, arguments in [("python", ""), ("mmfq", "-c 'import mmfq; mmfq.main()'")]:
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        (programs / name).chmod(0o755)
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def run(line):
        return subprocess.check_output(line, shell=True, cwd=folder, env=environment, text=True)

    return run, folder


def test_it_can_be_followed_to_its_end(shell):
    run, folder = shell
    said = {}
    for before, language, text in re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)(?=```)", TUTORIAL, re.DOTALL):
        if language in ("toml", "python"):
            (folder / re.search(r"`([\w.]+)`:$", before)[1]).write_text(text)
        elif language == "sh":
            said.update({line: run(line) for line in text.splitlines()})
        elif language == "text":
            assert text in list(said.values())[-1]

    def reward(policy):
        return float(re.search(r"reward +(\S+)", said[f"mmfq evaluate {policy} swarm.toml"])[1])

    assert min(reward("first-fit"), reward("runs/mfq")) > reward("random") + 0.03
    for path in re.findall(r"`((?:runs|results)/[\w./]+|\w+\.html)`", TUTORIAL):
        assert (folder / path).exists(), path

    script = folder / "mine.py"
    script.write_text(script.read_text().replace("0.01 *", "0.02 *"))
    assert run("python mine.py sweep compare.toml").startswith("Ran 5 cells and reused 15.")
    said = run("python mine.py sweep benchmark --add kinds --quick --set episode.slots=10")
    assert re.search(r"^kinds +-?\d\.\d+ ± .* neighbours$", said, re.MULTILINE), said
