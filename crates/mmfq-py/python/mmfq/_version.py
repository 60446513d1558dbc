"""The version under which a sweep stores the results of a user's class."""

import hashlib
import inspect
import sys


def version_of(own: type) -> str:
    """Its `version` attribute, or else a hash of its source, so that an edit never reuses old results."""
    if hasattr(own, "version"):
        return str(own.version)
    try:
        # Whole files, since a class leans on the functions and constants around it.
        names = sorted({base.__module__ for base in inspect.getmro(own)} - set(sys.stdlib_module_names))
        source = "".join(inspect.getsource(sys.modules[name]) for name in names)
    except (AttributeError, KeyError, OSError, TypeError):
        source = ""
    if not source:
        raise ValueError(f"cannot read the source of {own!r}; give it a `version` attribute, and change that with it")
    return hashlib.sha256(f"{own.__qualname__}\n{source}".encode()).hexdigest()[:16]
