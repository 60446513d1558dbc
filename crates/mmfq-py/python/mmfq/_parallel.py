"""One world as a PettingZoo parallel environment."""

import operator
import os
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from mmfq._core import Worlds

Row = NDArray[np.float32]
Info = dict[str, float]


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """Observations are rows of `Observation.vector`. An action is power level * channels + channel."""

    metadata = {"name": "mmfq_v1", "render_modes": ["rgb_array"], "render_fps": 10, "is_parallelizable": True}

    def __init__(
        self, scenario: str | os.PathLike[str], set: dict[str, Any] | None, held_out: bool, render_mode: str | None
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is {render_mode!r}; choose 'rgb_array' or None")
        self.render_mode = render_mode
        self._remake = partial(SwarmEnv, scenario, set, held_out, render_mode)
        self._worlds = Worlds(scenario, set=set, held_out=held_out)
        first = self._worlds.reset()
        self._n_channels, self._n_actions = first.n_channels, first.n_channels * first.n_power_levels
        self._seed: int | None = 0
        self.max_cycles: int = self._worlds.scenario["episode"]["slots"]
        self.possible_agents = [f"pair_{pair}" for pair in range(first.channel.size)]
        self.agents: list[str] = []
        high = np.ones(first.vector().shape[-1], np.float32)
        high[2 : 2 + first.jammer_distance_m.shape[-1]] = np.inf
        self.observation_spaces = dict.fromkeys(self.possible_agents, Box(np.zeros_like(high), high))
        self.action_spaces = {agent: Discrete(self._n_actions) for agent in self.possible_agents}
        self.state_space = Box(-np.inf, np.inf, self._worlds.state().shape)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a new environment with the same settings, as vectorising wrappers expect."""
        return self._remake, ()

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Row], dict[str, Info]]:
        """Starts episode 0 of a seed, or else the next episode. `options={"episode": n}` picks one."""
        seen = self._worlds.reset(seed=self._seed if seed is None else seed, episode=(options or {}).get("episode"))
        self._seed, self.agents = None, list(self.possible_agents)
        return dict(zip(self.agents, seen.vector()[0], strict=True)), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Row], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        agents = self.agents
        if not agents:
            raise RuntimeError("the episode is over or has not begun; call `reset` first")
        levels, channels = np.divmod(self._in_order(actions), self._n_channels)
        seen, outcome = self._worlds.step(channels, levels)
        is_over = seen.is_last or seen.slot >= self.max_cycles
        self.agents = [] if is_over else agents
        parts = zip(agents, outcome.throughput[0].tolist(), outcome.risk[0].tolist(), strict=True)
        return (
            dict(zip(agents, seen.vector()[0], strict=True)),
            dict(zip(agents, outcome.reward[0].tolist(), strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, is_over),
            {agent: {"throughput": throughput, "risk": risk} for agent, throughput, risk in parts},
        )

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
