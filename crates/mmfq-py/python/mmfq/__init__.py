"""Drone pairs that share channels under jamming and eavesdropping, and learners for them."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from mmfq import _core
from mmfq._core import (
    LoadedPolicy,
    Observation,
    Outcome,
    Worlds,
    __version__,
    adapt,
    evaluate,
    learn,
    load_policy,
    load_run,
    replay,
    report,
    scenario,
    sweep,
    trace,
    train,
)

if TYPE_CHECKING:
    from mmfq._parallel import SwarmEnv

__all__ = [
    "LoadedPolicy",
    "Observation",
    "Outcome",
    "Worlds",
    "__version__",
    "adapt",
    "evaluate",
    "learn",
    "load_policy",
    "load_run",
    "main",
    "parallel_env",
    "replay",
    "report",
    "scenario",
    "sweep",
    "trace",
    "train",
]


def parallel_env(
    scenario: str | os.PathLike[str] = "open-air",
    *,
    set: dict[str, Any] | None = None,
    seed: int | None = None,
    held_out: bool = False,
    sensed_power: bool = False,
    render_mode: str | None = None,
    threads: int | None = None,
) -> "SwarmEnv":
    """A PettingZoo parallel environment with one agent for each pair. Without a seed, `reset` draws one."""
    from mmfq._parallel import SwarmEnv  # PettingZoo is slow to import

    return SwarmEnv(scenario, set, held_out, render_mode, seed, sensed_power, threads)


def main(own: dict[str, type] | None = None) -> NoReturn:
    """Turns the calling script into the `mmfq` command, with its own policies and learners added."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the command handles Ctrl-C itself
    sys.exit(_core.run_command(sys.argv[1:], [sys.executable, os.path.abspath(sys.argv[0])], own))
