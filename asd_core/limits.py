"""Limits on what is read, set well above real use. docs/formats.md lists them."""

GIB = 2**30

SHORTEST_CLIP_S = 0.5
LONGEST_CLIP_S = 24 * 3600
LOWEST_RATE = 1000
HIGHEST_RATE = 768_000
MOST_CHANNELS = 64
MOST_DECODED_BYTES = 64 * GIB
"""Of one recording as float32, when read in blocks."""
MOST_BYTES_IN_MEMORY = 1 * GIB
"""Of one recording as float32, when it is wanted whole."""

MOST_ZIP_ENTRIES = 200_000
MOST_ZIP_BYTES = 256 * GIB
MOST_ZIP_DEPTH = 3
MOST_ZIPPED_CLIP_BYTES = 4 * GIB
MOST_INNER_ZIP_BYTES = 1 * GIB

MOST_MODEL_BYTES = 1 * GIB
