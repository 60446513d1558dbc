"""The version under which a sweep stores the results of a user's class."""

import hashlib
import inspect
import sys
import warnings
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mmfq._loaded import Loaded, code_digest, nested_code

MEND = "give it a `version` attribute, and change that with it"


class Digests(NamedTuple):
    """Those of a loaded class: the one that its version is made from, and the one that its last sweep left it with."""

    in_version: str
    after_sweep: str


_digests: WeakKeyDictionary[type, Digests] = WeakKeyDictionary()


def version_of(own: type) -> str:
    """Its `version` attribute, or else a hash of its source and of its code as loaded.

    The source alone would not do: a file that is edited after its import describes code that is not running, and the
    old code's results would be stored for the new.
    """
    if hasattr(own, "version"):
        return str(own.version)
    sources = _sources(own)
    try:
        loaded = Loaded(own, sources.keys())
    except RecursionError:
        raise ValueError(f"the constants of {own!r} are nested too deeply to hash; {MEND}") from None
    _warn_if_edited(loaded, sources)
    known = _digests.get(own)
    digest = known.in_version if known and known.after_sweep == loaded.digest else loaded.digest
    _digests[own] = Digests(digest, loaded.digest)
    # A script's module has another name when it is imported, so names must not decide the order.
    return hashlib.sha256("\n".join([digest, *sorted(sources.values())]).encode()).hexdigest()[:16]


def keep_version(own: type) -> None:
    """Follows a sweep, so that the caches and counters that the class itself filled in it do not count as an edit."""
    if own in _digests:
        try:
            _digests[own] = _digests[own]._replace(after_sweep=Loaded(own, _module_names(own)).digest)
        except RecursionError:
            del _digests[own]


def _module_names(own: type) -> set[str]:
    names = {base.__module__ for base in inspect.getmro(own)}
    return {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names}


def _sources(own: type) -> dict[str, str]:
    """The text of each module that defines the class or a base, which also covers what `Loaded` cannot look into."""
    try:
        sources = {name: inspect.getsource(sys.modules[name]) for name in _module_names(own)}
    except (AttributeError, KeyError, OSError, TypeError):
        sources = {}
    if not any(sources.values()):
        raise ValueError(f"cannot read the source of {own!r}; {MEND}")
    return sources


def _warn_if_edited(loaded: Loaded, sources: dict[str, str]) -> None:
    for name, source in sources.items():
        file = getattr(sys.modules[name], "__file__", None)
        try:
            on_disk = set(map(code_digest, nested_code(compile(source, name, "exec", dont_inherit=True))))
        except SyntaxError:
            on_disk = set()
        codes = (function.__code__ for function in loaded.functions)
        edited = [code for code in codes if code.co_filename == file and code_digest(code) not in on_disk]
        if edited:
            warnings.warn(
                f"`{edited[0].co_qualname}` in {file} has changed since it was imported, so the old code is played "
                "and stored apart; reload the module or restart Python to play the new",
                RuntimeWarning,
                stacklevel=3,
            )
