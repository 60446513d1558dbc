"""One world as a PettingZoo parallel environment."""

import copy
import operator
import os
import warnings
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from mmfq._core import Observation, Outcome, Worlds
from mmfq._infos import optional_infos

Row = NDArray[np.float32]
Info = dict[str, float]

# Living copies of environments, by the seed and the state that their first reset gave them.
_copies_by_start: WeakValueDictionary[tuple[int | None, int], "SwarmEnv"] = WeakValueDictionary()


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """Observations are rows of `Observation.vector`. An action is power level * channels + channel."""

    metadata = {"name": "mmfq_v1", "render_modes": ["rgb_array"], "render_fps": 10, "is_parallelizable": True}

    def __init__(
        self,
        scenario: str | os.PathLike[str],
        set: dict[str, Any] | None,
        held_out: bool,
        render_mode: str | None,
        seed: int | None = None,
        sensed_power: bool = False,
        threads: int | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is {render_mode!r}; choose 'rgb_array' or None")
        self.render_mode = render_mode
        self._sensed_power = sensed_power
        self._is_new_copy = False
        self._worlds = Worlds(
            scenario, set=set, seed=seed, held_out=held_out, sensed_power=sensed_power, threads=threads
        )
        settings = self._worlds.scenario
        self._n_channels: int = settings["spectrum"]["channels"]
        self._n_actions = self._n_channels * (len(settings["swarm"]["power_levels_db"]) + settings["swarm"]["may_idle"])
        self.max_cycles: int = settings["episode"]["slots"]
        self.possible_agents = [f"pair_{pair}" for pair in range(settings["swarm"]["pairs"])]
        self.agents: list[str] = []
        row_space = Box(*self._worlds.vector_bounds(sensed_power=sensed_power))
        self.observation_spaces = dict.fromkeys(self.possible_agents, row_space)
        self.action_spaces = {agent: Discrete(self._n_actions) for agent in self.possible_agents}
        self.state_space = Box(*self._worlds.state_bounds())

    def __copy__(self) -> Self:
        """A shallow copy would step the same world as the original, so every copy is deep."""
        return copy.deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _is_new_copy=True)

    @property
    def np_random_seed(self) -> int | None:
        """The seed in use, under Gymnasium's name. If none was given, it is drawn by the first `reset`."""
        return self._worlds.seed

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Row], dict[str, Info]]:
        """Starts episode 0 of a seed, or else the next episode. `options={"episode": n}` picks one."""
        episode = (options or {}).get("episode")
        observation = self._worlds.reset(seed=seed, episode=episode)
        if self._is_new_copy and seed is None and episode is None:
            self._warn_if_in_step_with_another_copy()
        self._is_new_copy = False
        self.agents = list(self.possible_agents)
        return self._rows(observation), self._infos(self._worlds.outcome)

    def _warn_if_in_step_with_another_copy(self) -> None:
        """Copies keep a seed that was given, which is seldom what the user of a vector wrapper means."""
        start = (self._worlds.seed, hash(self.state().tobytes()))
        if _copies_by_start.setdefault(start, self) is not self:
            warnings.warn(
                f"several copies of an environment with seed {self._worlds.seed} fly the same flights; "
                "give the original no seed, or give each copy its own with `reset(seed=...)`",
                RuntimeWarning,
                stacklevel=3,
            )

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Row], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        agents = self.agents
        if not agents:
            raise RuntimeError("the episode is over or has not begun; call `reset` first")
        levels, channels = np.divmod(self._in_order(actions), self._n_channels)
        observation, outcome = self._worlds.step(channels, levels)
        is_over = observation.is_last or observation.slot >= self.max_cycles
        self.agents = [] if is_over else agents
        return (
            self._rows(observation),
            dict(zip(agents, outcome.reward[0].tolist(), strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, is_over),
            self._infos(outcome),
        )

    def _rows(self, observation: Observation) -> dict[str, Row]:
        return dict(zip(self.possible_agents, observation.vector(sensed_power=self._sensed_power)[0], strict=True))

    def _infos(self, outcome: Outcome) -> dict[str, Info]:
        """`reset` gives the same keys as `step`, since TorchRL keeps only those that it has seen at a reset."""
        parts = zip(self.possible_agents, outcome.throughput[0].tolist(), outcome.risk[0].tolist(), strict=True)
        infos = {agent: {"throughput": throughput, "risk": risk} for agent, throughput, risk in parts}
        for name in optional_infos(outcome):
            for info, value in zip(infos.values(), getattr(outcome, name)[0].tolist(), strict=True):
                info[name] = value
        return infos

    def _in_order(self, actions: dict[str, int]) -> NDArray[np.int64]:
        if len(actions) != len(self.agents) or actions.keys() != self.action_spaces.keys():
            odd = min(actions.keys() ^ self.action_spaces.keys(), key=str)
            raise ValueError(f"{odd!r} is {'no agent' if odd in actions else 'missing'}; give one action for each pair")
        try:
            numbers = list(map(operator.index, map(actions.__getitem__, self.agents)))
        except TypeError as error:
            raise TypeError(f"actions must be integers: {error}") from None
        if min(numbers) < 0 or max(numbers) >= self._n_actions:
            agent = next(agent for agent in self.agents if not 0 <= actions[agent] < self._n_actions)
            raise ValueError(f"{agent} chose action {actions[agent]}; choose from 0 to {self._n_actions - 1}")
        return np.array([numbers], np.int64)

    def state(self) -> Row:
        return self._worlds.state()

    def render(self) -> NDArray[np.uint8] | None:
        return self._worlds.render() if self.render_mode else None

    def close(self) -> None:
        self.agents = []
