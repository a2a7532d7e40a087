"""What `filter="auto"` means for the default detector."""

from collections.abc import Sequence

from asd_core.arrays import Array
from asd_core.features.spectra import frame_length
from asd_core.filters.microphones import steadiness
from asd_core.filters.spatial import WINDOW_S

# Above what chance gives, which is more where fewer pairs of microphones vote.
_LEAST_STEADINESS = {2: 0.08, 3: 0.05}
_LEAST_STEADINESS_OF_MORE = 0.04


def choose_filter(healthy: Sequence[Array], rate: int) -> tuple[str, str]:
    """A filter's name (or "none") for these (channels, samples) windows, and why, in a sentence."""
    count = len(healthy[0])
    if count == 1:
        return "none", "No filter: the recordings have one microphone."
    least = _LEAST_STEADINESS.get(count, _LEAST_STEADINESS_OF_MORE)
    if len(healthy) < 2 or steadiness(healthy, frame_length(WINDOW_S, rate)) < least:
        return "none", (
            f"No filter: the {count} microphones hear nothing from the same place in every "
            "recording. They were moved between recordings, or the noise drowns the machine."
        )
    return "spatial", (
        f"Spatial filter: the {count} microphones stay in place between recordings, "
        "so they can be aimed at the machine."
    )
