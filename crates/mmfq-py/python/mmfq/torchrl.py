"""Many worlds as one batched TorchRL environment, and a BenchMARL task on it. They need the extras of those names."""

from typing import TYPE_CHECKING, Any

try:
    from mmfq._batched import SwarmEnv
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}; install mmfq with its extra `torchrl`", name=error.name) from error

if TYPE_CHECKING:
    from mmfq._benchmarl import SwarmTask

__all__ = ["SwarmEnv", "SwarmTask"]


def __getattr__(name: str) -> Any:
    """BenchMARL is imported only for those who ask for the task."""
    if name != "SwarmTask":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from mmfq._benchmarl import SwarmTask
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}; install mmfq with its extra `benchmarl`", name=error.name) from error
    return SwarmTask
