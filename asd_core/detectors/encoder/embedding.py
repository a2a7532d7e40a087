"""Embeds each window once: in memory, and on disk too where the user names a folder."""

import hashlib
import os
import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import joblib
import numpy as np

from asd_core import extras
from asd_core.arrays import Array, Arrays
from asd_core.audio.sound import resample
from asd_core.detectors.encoder import store
from asd_core.detectors.encoder.pooling import pool

if TYPE_CHECKING:
    from asd_core.detectors.encoder.network import Network

FOLDER_VARIABLE = "ASD_EMBEDDINGS"
_MOST_KEPT = 500
"""300 MB with the default encoder."""
_kept: OrderedDict[object, Arrays] = OrderedDict()
# The app's sessions share one network, which has all the cores already.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class EmbeddingRecipe:
    """All but the sound that an embedding depends on."""

    model: str
    revision: str
    digest: str
    layer: int
    emphasis: float
    rate: int

    def network(self) -> "Network":
        extras.require("encoder")
        checkpoint = store.locate_same(self.model, self.revision, self.digest)
        from asd_core.detectors.encoder.network import load

        return load(checkpoint, self.digest, self.layer)


def embedding(window: Array, recipe: EmbeddingRecipe) -> Arrays:
    """What `pool` gives, and the `edges_hz` of the rows that the recording's rate reaches."""
    key = recipe, hashlib.sha256(window.tobytes()).hexdigest()
    with _ONE_AT_A_TIME:
        if key not in _kept:
            on_disk = joblib.Memory(os.environ.get(FOLDER_VARIABLE) or None, verbose=0)
            _kept[key] = on_disk.cache(_embed)(window, recipe)
        _kept.move_to_end(key)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
        return _kept[key]


def _embed(window: Array, recipe: EmbeddingRecipe) -> Arrays:
    network = recipe.network()
    tokens = network.tokens(resample(window, recipe.rate, network.rate))
    rows = rows_below(network.edges_hz, recipe.rate / 2) or 1
    edges_hz = np.minimum(network.edges_hz[: rows + 1], recipe.rate / 2)
    return pool(tokens.vectors[:rows], tokens.times_s, recipe.emphasis) | {"edges_hz": edges_hz}


def rows_below(edges_hz: Array, top_hz: float) -> int:
    """A resampler's slope may take the last tenth of a row."""
    return int(np.sum(0.89 * edges_hz[1:] <= top_hz))
