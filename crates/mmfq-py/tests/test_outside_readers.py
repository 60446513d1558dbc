"""What LaTeX, marl-eval and cffconvert make of our files. `cargo xtask outside` runs these."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mmfq

pytestmark = pytest.mark.outside

ROOT = Path(__file__).parents[3]
AWKWARD = Path(__file__).with_name("awkward.toml")
# Tables are set in 8 points. This is in the narrow text of the plain `article`.
LEAST_POINTS = 7.0

# Logs the width of each table and of the text, from which follows how far it shrinks.
DOCUMENT = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
%s
\let\plainresizebox\resizebox
\renewcommand\resizebox[3]{\sbox0{#3}\typeout{WIDTHS \the\wd0 \space\the\linewidth}\plainresizebox{#1}{#2}{\usebox0}}
\begin{document}
\listoftables
%s
\end{document}
"""


def compile_tables(folder, engine, preamble=""):
    """Compiles all tables and figures of a report, and gives the text of the PDF."""
    tables = sorted(folder.glob("tables/*.tex"))
    body = [rf"\input{{{table.as_posix()}}}\ref{{tab:{table.stem}}}\clearpage" for table in tables]
    body += [rf"\noindent\includegraphics[width=5cm]{{{pdf.as_posix()}}}\par" for pdf in folder.glob("figures/*.pdf")]
    job = folder / f"{engine}{len(preamble)}.tex"
    job.write_text(DOCUMENT % (preamble, "\n".join(body)))
    for _ in range(2):
        done = subprocess.run([engine, "-halt-on-error", "-interaction=batchmode", job.name], cwd=folder)
        log = job.with_suffix(".log").read_text(errors="replace")
        assert done.returncode == 0, log[-2000:]
    assert not re.findall("Missing character|Float too large|undefined|multiply.defined", log)
    widths = re.findall(r"WIDTHS ([\d.]+)pt ?([\d.]+)pt", log)
    least_points = min(8 * min(1, float(text) / float(table)) for table, text in widths)
    print(f"\n{folder.name}, {engine}: {len(tables)} tables, the smallest in {least_points:.1f} points")
    assert len(widths) >= len(tables) > 0 and least_points >= LEAST_POINTS
    return subprocess.check_output(["pdftotext", job.with_suffix(".pdf"), "-"], text=True)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return mmfq.sweep(AWKWARD, tmp_path_factory.mktemp("awkward"))["report"]["page"].parent


@pytest.mark.parametrize("sweep", [*sorted(ROOT.glob("sweeps/*.toml")), Path("benchmark")], ids=lambda path: path.stem)
def test_every_shipped_table_compiles_at_a_legible_size(sweep, tmp_path):
    mmfq.sweep(sweep, tmp_path / sweep.stem, quick=True, set={"episode.slots": 20})
    assert "Policy" in compile_tables(tmp_path / sweep.stem, "pdflatex")


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_any_label_compiles_and_chinese_prints_with_ctex(awkward, engine):
    assert "[4E2D]" in compile_tables(awkward, engine)
    if engine == "xelatex":
        assert "[4E2D]" not in compile_tables(awkward, engine, r"\usepackage[scheme=plain]{ctex}")


def test_marl_eval_reads_every_experiment(awkward):
    from marl_eval.utils.data_processing_utils import create_matrices_for_rliable, data_process_pipeline

    rows = list(csv.DictReader((awkward / "summary.csv").read_text().splitlines()))
    for name, shape in [("two-keys", (3, 18, 1)), ("text", (3, 2, 1)), ("held-out", (3, 1, 6))]:
        raw = json.loads((awkward / f"marl-eval/{name}.json").read_text())
        final, along = create_matrices_for_rliable(data_process_pipeline(raw, []), "mmfq", [])
        means = [
            row["mean"] for row in rows if (row["experiment"], row["policy"], row["measure"]) == (name, "mfq", "reward")
        ]
        assert final["mean_reward"]["mfq"].mean(axis=0) == pytest.approx(list(map(float, means)))
        assert {matrix.shape for matrix in along["mean_reward"].values()} == {shape}
        assert (
            "mean_norm_reward"
            in create_matrices_for_rliable(data_process_pipeline(raw, ["reward"]), "mmfq", ["reward"])[0]
        )


def test_the_citation_is_valid():
    said = subprocess.check_output([Path(sys.executable).with_name("cffconvert"), "--validate"], cwd=ROOT, text=True)
    assert "are valid" in said
