"""A learner's named arrays as the one vector of `float32` that runs and the meta loop hold."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class Part(NamedTuple):
    """One named array: where it begins in the vector, and how the learner keeps it."""

    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + math.prod(self.shape))


class Layout:
    """Where each of a learner's arrays lies in the vector. They lie in the order of their names."""

    def __init__(self, weights: object) -> None:
        self.parts: dict[str, Part] = {}
        self.size = 0
        for name, array in sorted(_arrays(weights, "weights").items()):
            self.parts[name] = Part(self.size, array.shape, array.dtype)
            self.size += array.size
        if self.size == 0:
            raise ValueError("`weights()` returned no numbers; make the learner's arrays in its `__init__`")

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: part.shape for name, part in self.parts.items()}

    def flatten_weights(self, weights: object) -> Vector:
        arrays = _arrays(weights, "weights")
        if missing := sorted(self.parts.keys() - arrays.keys()):
            raise ValueError(f"`weights()` no longer returns `{missing[0]}`; keep the same names from `__init__` on")
        return self._flatten(arrays, "weights")

    def flatten_gradient(self, gradient: object) -> Vector:
        """An array that is left out has a gradient of zero."""
        return self._flatten(_arrays(gradient, "gradient"), "gradient")

    def unflatten(self, vector: Vector) -> dict[str, NDArray[Any]]:
        """New arrays, of the types that `weights()` gave."""
        if vector.size != self.size:
            raise ValueError(
                f"the weights do not fit: they are {vector.size} numbers, and this learner has {self.size}, as "
                f"{self.shapes}; keep the sizes and options that those shapes depend on as they were in training"
            )
        return {name: vector[part.span].reshape(part.shape).astype(part.dtype) for name, part in self.parts.items()}

    def _flatten(self, arrays: dict[str, NDArray[Any]], method: str) -> Vector:
        vector = np.zeros(self.size, np.float32)
        for name, array in arrays.items():
            part = self.parts.get(name)
            if part is None or part.shape != array.shape:
                raise ValueError(
                    f"`{method}()` returned `{name}` with shape {array.shape}; keep to the names and shapes that "
                    f"`weights()` gave at first, {self.shapes}"
                )
            vector[part.span] = array.ravel()
        return vector


def _arrays(named: object, method: str) -> dict[str, NDArray[Any]]:
    if not isinstance(named, Mapping):
        raise TypeError(f"`{method}()` returned a {type(named).__name__}; return a dict of names and arrays")
    arrays = {name: np.asarray(value) for name, value in named.items()}
    for name, array in arrays.items():
        if not isinstance(name, str) or array.dtype.kind not in "biuf":
            raise TypeError(
                f"`{method}()` returned {name!r} as an array of {array.dtype}; "
                "name each array with a string, and fill it with real numbers"
            )
    return arrays
