"""Pickles a user's learner for a checkpoint, so that it resumes whether its file is run as a script or imported."""

import io
import pickle
from typing import Any

# A fixed protocol keeps a checkpoint readable by an older Python than the one that wrote it.
PROTOCOL = 5


def dumps(learner: object, n_slots: int) -> bytes:
    """The learner, and the slots that it has learned from."""
    learner_class = type(learner)

    class Pickler(pickle.Pickler):
        # The class is not stored by name, so it may also be one that was defined in a function.
        def persistent_id(self, part: object) -> str | None:
            return "class" if part is learner_class else None

    file = io.BytesIO()
    pickle.dump(learner_class.__module__, file, PROTOCOL)
    try:
        Pickler(file, PROTOCOL).dump((learner, n_slots))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        if "pickle" not in str(error).lower() and "local object" not in str(error):
            raise  # It is a slip in the user's own `__getstate__` or `__reduce__`.
        raise TypeError(
            f"a checkpoint holds the learner as a pickle, but {learner_class.__name__} cannot be pickled ({error}); "
            "leave that part out in a `__getstate__`, and make it again in a `__setstate__`"
        ) from error
    return file.getvalue()


def loads(saved: bytes, learner_class: type) -> tuple[Any, int]:
    """Undoes `dumps`. As with any pickle, this runs whatever code the bytes name."""
    if not saved.startswith(pickle.PROTO):
        raise ValueError(
            f"this run holds no pickle of a {learner_class.__name__}; resume it with the code that began it"
        )
    file = io.BytesIO(saved)
    module_when_saved = pickle.load(file)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, _: object) -> type:
            return learner_class

        def find_class(self, module: str, name: str) -> Any:
            return super().find_class(learner_class.__module__ if module == module_when_saved else module, name)

    learner, n_slots = Unpickler(file).load()
    return learner, n_slots
