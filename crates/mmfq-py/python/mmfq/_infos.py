"""What the environments tell of a pair's outcome besides its reward."""

from mmfq._core import Outcome

# The fields of an outcome that only some scenarios have.
_OPTIONAL = ("switched", "sent", "collided", "arrived", "delivered", "dropped", "waited_slots")


def optional_infos(outcome: Outcome) -> list[str]:
    """The fields that an info has beside `throughput` and `risk`."""
    return [name for name in _OPTIONAL if getattr(outcome, name) is not None]
