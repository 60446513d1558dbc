"""Describes a class as it is in memory, which is not always what its file says."""

import dis
import enum
import functools
import hashlib
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice, PurePath, np.generic, np.dtype)

# For each kind of object that stands for a function, the attributes that say what it does.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    MethodType: ("__func__", "__self__"),
    property: ("fget", "fset"),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
}


class Loaded:
    """A class's code and constants, with the functions and constants that its code refers to.

    Classes and functions from outside `modules`, and their instances, count by name alone. The digest is the same in
    every process that has loaded the same code, whether as a script or as a module.
    """

    def __init__(self, own: object, modules: Collection[str]) -> None:
        self._modules = modules
        # The place of each object met so far, by id, which ends cycles. Holding the object keeps its id unique.
        self._places: dict[int, tuple[int, object]] = {}
        self.functions: list[FunctionType] = []
        self.digest = _hash(self._describe(own))

    def _describe(self, value: Any) -> object:
        """Nested lists of text, numbers and bytes."""
        if isinstance(value, enum.Enum):
            return [type(value).__qualname__, value.name, self._describe(value.value)]
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, tuple):
            return ["tuple", *map(self._describe, value)]
        if isinstance(value, set | frozenset):
            # A set's order changes from process to process, so no member may depend on those before it.
            return ["set", *sorted(Loaded(member, ()).digest for member in value)]
        if id(value) in self._places:
            return self._places[id(value)][0]
        self._places[id(value)] = (len(self._places), value)
        return [type(value).__qualname__, *map(self._describe, self._parts(value))]

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, type):
            yield from self._class_parts(value)
        elif isinstance(value, FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, list | deque):
            yield from value
        elif isinstance(value, dict):
            yield from value.items()
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape
            yield value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
        elif type(value) in _WRAPPERS:
            yield from (getattr(value, name) for name in _WRAPPERS[type(value)])
        elif type(value).__module__ in self._modules or isinstance(value, SimpleNamespace):
            yield type(value)
            yield object.__getstate__(value)
        elif callable(value):
            yield str(getattr(value, "__name__", ""))
            yield getattr(value, "__dict__", {}).get("__wrapped__")

    def _class_parts(self, own: type) -> Iterator[object]:
        yield own.__qualname__
        if own.__module__ in self._modules:
            yield own.__bases__
            # Python keeps notes of its own, such as the module's name, under names with double underscores.
            yield from (item for item in vars(own).items() if not _is_dunder(item[0]) or callable(item[1]))

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        yield function.__qualname__
        enclosed = list(_enclosed_values(function))
        if function.__globals__.get("__name__") not in self._modules:
            # Another module's decorator may enclose a function of the user's.
            yield from (value for value in enclosed if isinstance(value, FunctionType))
            return
        self.functions.append(function)
        yield code_digest(function.__code__)
        yield function.__defaults__, function.__kwdefaults__
        yield from enclosed
        for name in sorted(_global_names(function.__code__) & function.__globals__.keys()):
            if not _is_dunder(name):
                yield name, function.__globals__[name]


def code_digest(code: CodeType) -> str:
    """A hash of what compiled code does, whatever its file and lines."""

    def constant(value: object) -> object:
        if isinstance(value, CodeType):
            return code_digest(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    names = [code.co_names, code.co_varnames, code.co_freevars]
    return _hash([code.co_code, code.co_exceptiontable, names, list(map(constant, code.co_consts))])


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Compiled code, and that of all the functions and classes defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _global_names(code: CodeType) -> set[str]:
    steps = (step for part in nested_code(code) for step in dis.get_instructions(part))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def _enclosed_values(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _hash(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()
