from collections.abc import Sequence
from os import PathLike
from typing import Any, Protocol, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    "replay",
    "report",
    "run_command",
    "scenario",
    "sweep",
    "trace",
    "train",
]
__version__: str

_Path: TypeAlias = str | PathLike[str]
_Changes: TypeAlias = dict[str, Any] | None
_Classes: TypeAlias = dict[str, type] | None
_Integers: TypeAlias = NDArray[np.int64]
_Floats: TypeAlias = NDArray[np.float32]

@type_check_only
class Policy(Protocol):
    def act(self, observation: Observation, rng: np.random.Generator, /) -> ArrayLike | tuple[ArrayLike, ArrayLike]: ...

@type_check_only
class Learner(Policy, Protocol):
    def learn(self, outcome: Outcome, observation: Observation, /) -> None: ...

@final
class Observation:
    @property
    def slot(self) -> int: ...
    @property
    def is_last(self) -> bool: ...
    @property
    def n_channels(self) -> int: ...
    @property
    def n_power_levels(self) -> int: ...
    @property
    def channel(self) -> _Integers: ...
    @property
    def power_level(self) -> _Integers: ...
    @property
    def success(self) -> _Floats: ...
    @property
    def risk(self) -> _Floats: ...
    @property
    def jammer_distance_m(self) -> _Floats: ...
    @property
    def jammed(self) -> NDArray[np.bool_]: ...
    @property
    def neighbours(self) -> NDArray[np.uint16]: ...
    @property
    def mean_action(self) -> _Floats: ...
    @property
    def sensed_power_db(self) -> _Floats | None: ...
    @property
    def own_snr_db(self) -> _Floats | None: ...
    @property
    def heard_pairs(self) -> _Floats | None: ...
    @property
    def heard_risk(self) -> _Floats | None: ...
    @property
    def throughput(self) -> _Floats: ...
    @property
    def sent(self) -> _Floats | None: ...
    @property
    def queued(self) -> _Floats | None: ...
    @property
    def due(self) -> _Floats | None: ...
    @property
    def age_slots(self) -> NDArray[np.uint16] | None: ...
    def vector(self, *, sensed_power: bool = False) -> _Floats: ...

@final
class Outcome:
    @property
    def reward(self) -> _Floats: ...
    @property
    def throughput(self) -> _Floats: ...
    @property
    def rate_bit_s(self) -> _Floats: ...
    @property
    def success(self) -> _Floats: ...
    @property
    def risk(self) -> _Floats: ...
    @property
    def listener_sinr_db(self) -> _Floats | None: ...
    @property
    def switched(self) -> _Floats | None: ...
    @property
    def sent(self) -> _Floats | None: ...
    @property
    def collided(self) -> _Floats | None: ...
    @property
    def arrived(self) -> _Floats | None: ...
    @property
    def delivered(self) -> _Floats | None: ...
    @property
    def dropped(self) -> _Floats | None: ...
    @property
    def waited_slots(self) -> _Floats | None: ...

@final
class Worlds:
    def __new__(
        cls,
        scenario: _Path,
        count: int = 1,
        *,
        set: _Changes = None,
        seed: int | None = 0,
        held_out: bool = False,
        sensed_power: bool = False,
        threads: int | None = None,
    ) -> Self: ...
    @property
    def scenario(self) -> dict[str, Any]: ...
    @property
    def seed(self) -> int | None: ...
    @property
    def outcome(self) -> Outcome: ...
    def reset(self, *, seed: int | None = None, episode: int | None = None) -> Observation: ...
    def step(self, channels: ArrayLike, power_levels: ArrayLike | None = None) -> tuple[Observation, Outcome]: ...
    def state(self, world: int = 0) -> _Floats: ...
    def state_bounds(self) -> tuple[_Floats, _Floats]: ...
    def vector_bounds(self, *, sensed_power: bool = False) -> tuple[_Floats, _Floats]: ...
    def render(self, world: int = 0) -> NDArray[np.uint8]: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...

@final
class LoadedPolicy:
    @property
    def sensed_power(self) -> bool: ...
    @property
    def learns_while_scored(self) -> bool: ...
    def act(self, observation: Observation, rng: np.random.Generator) -> _Integers | tuple[_Integers, _Integers]: ...
    def scores(self, observation: Observation) -> _Floats: ...
    def learn(self, outcome: Outcome, observation: Observation) -> None: ...

def scenario(scenario: _Path, *, own: _Classes = None, set: _Changes = None) -> dict[str, Any]: ...
def train(
    scenario: _Path,
    out: _Path,
    *,
    algorithm: str | None = None,
    own: _Classes = None,
    set: _Changes = None,
    seed: int | None = None,
    resume: bool = False,
    tensorboard: _Path | None = None,
    threads: int | None = None,
) -> dict[str, Any]: ...
def adapt(
    run: _Path,
    scenario: _Path,
    out: _Path,
    *,
    own: _Classes = None,
    set: _Changes = None,
    seed: int | None = None,
    resume: bool = False,
    tensorboard: _Path | None = None,
    threads: int | None = None,
) -> dict[str, Any]: ...
def load_run(folder: _Path) -> dict[str, Any]: ...
def load_policy(
    policy: _Path,
    scenario: _Path,
    *,
    own: _Classes = None,
    set: _Changes = None,
    threads: int | None = None,
) -> LoadedPolicy: ...
def trace(
    policy: _Path | Policy,
    scenario: _Path,
    *,
    episode: int = 0,
    own: _Classes = None,
    set: _Changes = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, NDArray[Any]]: ...
def evaluate(
    policy: _Path | Policy,
    scenario: _Path,
    *,
    episodes: int = 20,
    own: _Classes = None,
    set: _Changes = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, Any]: ...
def learn(
    learner: Learner,
    scenario: _Path,
    *,
    episodes: int,
    set: _Changes = None,
    seed: int = 0,
    first_episode: int | None = None,
    freeze: bool = True,
    threads: int | None = None,
) -> list[dict[str, Any]]: ...
def replay(
    policy: _Path | Policy,
    scenario: _Path,
    out: _Path,
    *,
    versus: _Path | Policy | None = None,
    episode: int = 0,
    own: _Classes = None,
    set: _Changes = None,
    seed: int = 0,
    threads: int | None = None,
) -> None: ...
def sweep(
    sweep: _Path,
    out: _Path | None = None,
    *,
    own: _Classes = None,
    add: _Path | Sequence[_Path] | None = None,
    set: _Changes = None,
    seed: int = 0,
    quick: bool = False,
    from_nothing: bool = False,
    shard: str | None = None,
    threads: int | None = None,
) -> dict[str, Any]: ...
def report(folder: _Path, *, threads: int | None = None) -> dict[str, Any]: ...
def run_command(arguments: Sequence[str], invocation: Sequence[_Path], own: _Classes) -> int: ...
