"""Data sets as units to train and test: `records`, read by `challenges` or by `own`."""
