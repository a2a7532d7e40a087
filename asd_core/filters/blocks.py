"""Runs a filter over sound of any length in bounded memory, with no seams."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from asd_core.arrays import Array

_BLOCK_S = 20.0
_OVERLAP_S = 3.0


def in_blocks(
    apply: Callable[[Array], Array], pieces: Iterable[Array], rate: int
) -> Iterator[Array]:
    """`apply` takes (channels, n) to (..., n). `pieces` may be of any lengths.

    Blocks overlap. Each one's outer third of the overlap, where it lacks context, is dropped, and
    the middle third is cross-faded.
    """
    block, overlap = round(_BLOCK_S * rate), round(_OVERLAP_S * rate)
    fade = np.interp(np.linspace(0, 3, overlap), (1, 2), (0, 1)).astype(np.float32)
    held = tail = None

    def joined(output: Array) -> Array:
        if tail is None:
            return output
        seam = tail + fade * (output[..., :overlap] - tail)
        return np.concatenate([seam, output[..., overlap:]], axis=-1)

    for piece in pieces:
        held = piece if held is None else np.concatenate([held, piece], axis=1)
        while held.shape[1] > block + overlap:
            output = joined(apply(held[:, : block + overlap]))
            yield output[..., :block]
            tail, held = output[..., block:], held[:, block:]
    if held is not None and held.shape[1]:
        yield joined(apply(held))
