"""Where a user's learner stands between calls of `mmfq.learn`: its next episodes, and how to undo its `freeze`."""

import hashlib
import pickle
import sys
import warnings
from types import FunctionType, ModuleType
from typing import Any

# The record is plain data among the learner's attributes, so that a copy or pickle of the learner goes on too.
RECORD = "_mmfq_progress"
Record = dict[str, Any]

# A learner with `__slots__` has no room for a record. Holding the learner here keeps its id from being used again.
_records_by_id: dict[int, tuple[object, Record]] = {}


def next_episode(learner: object, seed: int) -> int:
    """The first of a seed's episodes that the learner has not trained on."""
    return int(_record(learner).get("next_episodes", {}).get(seed, 0))


def set_next_episode(learner: object, seed: int, episode: int) -> None:
    _update(learner, next_episodes=_record(learner).get("next_episodes", {}) | {seed: episode})


def freeze(learner: Any) -> None:
    """Calls the learner's `freeze`, if it has one, and notes what `unfreeze` below must undo."""
    if not hasattr(learner, "freeze"):
        return
    if hasattr(learner, "unfreeze"):
        learner.freeze()
        _update(learner, frozen={})
        return
    before = _attributes(learner)
    digests = {name: _digest(value, learner) for name, value in before.items()}
    learner.freeze()
    after = _attributes(learner)
    assigned = [name for name in before | after if not _is_same(before, after, name)]
    changes = {
        "before": {name: before[name] for name in assigned if name in before},
        "after": {name: after[name] for name in assigned if name in after},
        "in_place": [name for name, value in before.items() if _digest(value, learner) != digests[name]],
    }
    _update(learner, frozen=changes)


def unfreeze(learner: Any) -> None:
    """Undoes `freeze` above: by the learner's own `unfreeze`, or else by putting back the attributes it assigned."""
    changes = _record(learner).get("frozen")
    if changes is None:
        return
    if hasattr(learner, "unfreeze"):
        learner.unfreeze()
    elif changes:
        _put_back(learner, changes)
    _update(learner, frozen=None)


def _put_back(learner: object, changes: dict[str, Any]) -> None:
    if changes["in_place"]:
        names = ", ".join(f"`{name}`" for name in changes["in_place"])
        warnings.warn(
            f"{type(learner).__name__}.freeze changed {names} in place, so training goes on with that change; "
            "give the class an `unfreeze()`, or pass `freeze=False` to every `mmfq.learn` but the last",
            RuntimeWarning,
            stacklevel=3,
        )
    before, after, now = changes["before"], changes["after"], _attributes(learner)
    for name in before | after:
        # An attribute that the user has set since then is theirs to keep.
        if not _is_same(after, now, name):
            continue
        if name in before:
            object.__setattr__(learner, name, before[name])
        else:
            object.__delattr__(learner, name)


def _record(learner: object) -> Record:
    if hasattr(learner, "__dict__"):
        return dict(vars(learner).get(RECORD, {}))
    return _records_by_id.get(id(learner), (learner, {}))[1]


def _update(learner: object, **entries: object) -> None:
    """Replaces the record, since a shallow copy of the learner may share the old one."""
    record = _record(learner) | entries
    if hasattr(learner, "__dict__"):
        vars(learner)[RECORD] = record
        return
    # Such a learner may allow no weak reference, so those that only the table and `getrefcount` hold are let go here.
    for key, entry in list(_records_by_id.items()):
        if sys.getrefcount(entry[0]) <= 2:
            _records_by_id.pop(key, None)
    _records_by_id[id(learner)] = (learner, record)


def _attributes(learner: object) -> dict[str, Any]:
    """Those in its `__dict__` and in its `__slots__`."""
    state: Any = object.__getstate__(learner)
    parts = state if isinstance(state, tuple) else (state,)
    return {name: value for part in parts for name, value in (part or {}).items() if name != RECORD}


def _is_same(first: dict[str, Any], second: dict[str, Any], name: str) -> bool:
    """Whether both lack an attribute or both hold one object. Numbers and text lose their identity in a pickle."""
    if name not in first or name not in second:
        return name not in first and name not in second
    one, other = first[name], second[name]
    return one is other or (type(one) is type(other) and isinstance(one, int | float | str) and one == other)


def _digest(value: object, learner: object) -> bytes | None:
    """A hash of all that an attribute holds, or None if it cannot be pickled."""
    hasher = hashlib.sha256()

    class Sink:
        write = hasher.update

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            is_local = isinstance(part, type | FunctionType) and "<" in part.__qualname__
            if part is learner or is_local or isinstance(part, ModuleType):
                return int, (id(part),)
            return NotImplemented

    try:
        Pickler(Sink(), pickle.HIGHEST_PROTOCOL).dump(value)
    except Exception:  # An object's own `__reduce__` may raise anything.
        return None
    return hasher.digest()
