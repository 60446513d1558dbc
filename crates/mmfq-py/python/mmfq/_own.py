"""The adapter through which `src/own.rs` calls a user's policy or learner. docs/python.md lists the user's methods."""

import copy
import functools
import inspect
import numbers
import os
import pickle
import tomllib
import traceback
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any, NamedTuple

import numpy as np

from mmfq._saved import dumps, loads
from mmfq._weights import Layout, Vector

# The numbers of pairs, channels, jammers and power levels.
Sizes = tuple[int, int, int, int]

_PACKAGE = os.path.dirname(__file__)
# An evaluation makes an object for each episode, all from one scenario.
_parse = functools.lru_cache(maxsize=8)(tomllib.loads)


class Maker(NamedTuple):
    """A user's class, with the arguments that make its objects. Only a learner has a seed."""

    own_class: Callable[..., Any]
    scenario: dict[str, Any]
    seed: int | None
    options: dict[str, Any]

    def __call__(self) -> Any:
        # Each object gets dicts of its own, which it may keep and change.
        scenario, options = copy.deepcopy((self.scenario, self.options))
        arguments = (scenario,) if self.seed is None else (scenario, self.seed)
        return self.own_class(*arguments, **options)

    @property
    def sizes(self) -> Sizes:
        swarm, spectrum, jammers = (self.scenario[section] for section in ("swarm", "spectrum", "jammers"))
        return swarm["pairs"], spectrum["channels"], jammers["count"], len(swarm["power_levels_db"]) + swarm["may_idle"]

    def resized(self, sizes: Sizes) -> "Maker":
        n_pairs, n_channels, n_jammers, n_levels = sizes
        scenario = copy.deepcopy(self.scenario)
        scenario["swarm"]["pairs"] = n_pairs
        scenario["spectrum"]["channels"] = n_channels
        scenario["jammers"]["count"] = n_jammers
        scenario["swarm"]["may_idle"] &= n_levels > 1
        n_levels -= scenario["swarm"]["may_idle"]
        scenario["swarm"]["power_levels_db"] = (scenario["swarm"]["power_levels_db"] * n_levels)[:n_levels]
        return self._replace(scenario=scenario)


class Adapter:
    """A user's object, which learns until `begin_scoring`, `freeze` or `freeze_at` is called."""

    def __init__(self, own: Any) -> None:
        if isinstance(own, type) or not hasattr(own, "act"):
            raise TypeError(
                f"{own!r} is no policy; give a name, a run folder, or an instance with `act(observation, rng)`"
            )
        self.own = own
        self.is_learning_while_scored = False
        # Gives the object that the next episode is played with, if it is not the last episode's.
        self._renew: Callable[[], Any] | None = None
        # The slots that it has learned from, for the message on divergence.
        self.n_slots = 0

    @property
    def sensed_power(self) -> bool:
        return bool(getattr(self.own, "sensed_power", False))

    @property
    def worlds_at_once(self) -> int | None:
        count = getattr(self.own, "worlds_at_once", None)
        if count is None:
            return None
        if isinstance(count, bool) or not isinstance(count, numbers.Integral) or not 1 <= int(count) < 2**32:
            raise ValueError(f"`worlds_at_once` is {count!r}; give a whole number of worlds, from 1 up, or None")
        return int(count)

    def has(self, method: str) -> bool:
        return callable(getattr(self.own, method, None))

    def before_episode(self, observation: object) -> None:
        if self._renew:
            self.own = self._renew()
        if self.has("before_episode"):
            self.own.before_episode(observation)

    def act(self, observation: object, rng: np.random.Generator) -> object:
        return self.own.act(observation, rng)

    def learn(self, outcome: object, observation: object, n_worlds: int) -> None:
        self.n_slots += n_worlds
        self.own.learn(outcome, observation)

    def scores(self, observation: Any) -> Vector:
        if not self.has("scores"):
            raise TypeError(f"{type(self.own).__name__} gives no scores; give it the method `scores(observation)`")
        scores = np.asarray(self.own.scores(observation), np.float32)
        shape = (*observation.channel.shape, observation.n_power_levels * observation.n_channels)
        if scores.shape != shape:
            raise ValueError(f"`scores` returned shape {scores.shape}; give {shape}, one for each pair and action")
        return scores.ravel()

    def begin_scoring(self) -> None:
        """One that goes on learning plays each episode as a copy, so that all start alike and it stays as it is."""
        self._read_whether_it_learns_while_scored()
        if self.is_learning_while_scored:
            self._renew = functools.partial(_copy, self.own)

    def _read_whether_it_learns_while_scored(self) -> None:
        self.is_learning_while_scored = bool(getattr(self.own, "learns_while_scored", False))
        if self.is_learning_while_scored and not self.has("learn"):
            raise TypeError(
                f"{type(self.own).__name__} has `learns_while_scored`; give it `learn(outcome, observation)` too"
            )


class LearnerAdapter(Adapter):
    """The adapter of a learner that mmfq made from its class, for a run or a sweep."""

    def __init__(self, make: Maker) -> None:
        super().__init__(make())
        self._make = make
        self._is_to_forget = False

    @functools.cached_property
    def _layout(self) -> Layout:
        return Layout(self.own.weights())

    def has_weights(self) -> bool:
        """A learner that is only swept needs no weights, and may use these names for something else."""
        return self.has("weights") and self.has("set_weights") and isinstance(self.own.weights(), Mapping)

    def weight_parts(self) -> list[tuple[str, int, tuple[int, ...]]]:
        return [(name, part.offset, part.shape) for name, part in self._layout.parts.items()]

    def weights(self) -> Vector:
        return self._layout.flatten_weights(self.own.weights())

    def set_weights(self, vector: Vector) -> None:
        self.own.set_weights(self._layout.unflatten(vector))

    def adapt(self, vector: Vector, trained_sizes: Sizes) -> None:
        self._check_shapes(trained_sizes)
        self.set_weights(vector)

    def remember(self, outcome: object, observation: object, n_worlds: int) -> bool:
        self.n_slots += n_worlds
        if self._is_to_forget:
            self.own.forget()
            self._is_to_forget = False
        is_due = self.own.remember(outcome, observation)
        if is_due is None:
            raise TypeError("`remember` returned None; return whether an update is due, as True or False")
        return bool(is_due)

    def forget(self) -> None:
        """Waits for the next slot, so that a gradient is never asked of an empty replay."""
        self._is_to_forget = self.has("forget")

    def gradient(self) -> Vector:
        return self._layout.flatten_gradient(self.own.gradient())

    def freeze(self) -> None:
        _freeze(self.own)
        self.begin_scoring()

    def freeze_at(self, vector: Vector, trained_sizes: Sizes) -> None:
        """Each episode is played by a new object with these weights, in a sweep as from a run folder."""
        self._check_shapes(trained_sizes)
        make, layout = self._make, self._layout

        def frozen() -> Any:
            own = make()
            own.set_weights(layout.unflatten(vector))
            _freeze(own)
            return own

        self.own = frozen()
        self._read_whether_it_learns_while_scored()
        unplayed = [self.own]
        self._renew = lambda: unplayed.pop() if unplayed else frozen()

    def save(self) -> bytes:
        return dumps(self.own, self.n_slots)

    def restore(self, saved: bytes) -> None:
        self.own, self.n_slots = loads(saved, type(self.own))
        self._layout = Layout(self.own.weights())

    def _check_shapes(self, trained_sizes: Sizes) -> None:
        """Weights come without their shapes. Where several sizes differ, other shapes may hold as many numbers."""
        if sum(trained != now for trained, now in zip(trained_sizes, self._make.sizes, strict=True)) < 2:
            return
        trained_shapes = Layout(self._make.resized(trained_sizes)().weights()).shapes
        if trained_shapes != self._layout.shapes:
            raise ValueError(
                f"the weights do not fit: they are {trained_shapes}, and this learner has {self._layout.shapes}; "
                "keep the sizes that those shapes depend on as they were in training"
            )


def learner(own: object) -> Adapter:
    """The adapter of an object that `mmfq.learn` trains."""
    adapter = Adapter(own)
    if not adapter.has("learn"):
        raise TypeError(f"{own!r} is no learner; give it `learn(outcome, observation)`")
    return adapter


def scored(own: object) -> Adapter:
    """The adapter of an object that plays held-out episodes."""
    adapter = Adapter(own)
    adapter.begin_scoring()
    return adapter


def of_class(own_class: Callable[..., Any], scenario_toml: str, seed: int | None, options: dict[str, Any]) -> Adapter:
    """The adapter of a new object: a learner if there is a seed, and else a rule."""
    make = Maker(own_class, _parse(scenario_toml), seed, options)
    return scored(make()) if seed is None else LearnerAdapter(make)


def check_class(name: object, own_class: object) -> None:
    """Refuses an entry of `own` that could make no objects."""
    if not isinstance(name, str) or not callable(own_class):
        raise TypeError(f"`own` maps {name!r} to {own_class!r}; map a name to a class, not to one of its objects")


def default_options(own_class: Callable[..., Any]) -> dict[str, bool | int | float | str]:
    """Those defaults of its arguments that a sweep's search could hold."""
    try:
        arguments = inspect.signature(own_class).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {arg.name: arg.default for arg in arguments if isinstance(arg.default, bool | int | float | str)}


def describe(error: BaseException, frames: TracebackType | None) -> str:
    """An exception in one line, with the last place in the user's code that it passed through."""
    text = f"{type(error).__name__}: {error}"
    places = [place for place in traceback.extract_tb(frames) if os.path.dirname(place.filename) != _PACKAGE]
    if not places:
        return text
    # The first place is the method that mmfq called. Libraries that it went on to are of less help.
    place = next(place for place in reversed(places) if place.filename == places[0].filename)
    return f"{text} ({os.path.basename(place.filename)}, line {place.lineno}, in {place.name})"


def _freeze(own: Any) -> None:
    if hasattr(own, "freeze"):
        own.freeze()


def _copy(own: object) -> object:
    try:
        return copy.deepcopy(own)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        error.add_note(
            f"{type(own).__name__} learns while it is scored, so each episode plays a `copy.deepcopy` of it; "
            "give it a `__deepcopy__` or a `__getstate__` that leaves out what cannot be copied"
        )
        raise
