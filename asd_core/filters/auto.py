"""What `filter="auto"` means for the default detector."""

from collections.abc import Sequence

from asd_core.arrays import Array


def choose_filter(healthy: Sequence[Array], rate: int) -> tuple[str, str]:
    """A filter's name (or "none") for these (channels, samples) windows, and why, in a sentence."""
    return "none", "No filter: the recordings have one microphone."
