"""Finding, decoding and checking recordings."""
