"""The correlation filter's network and training. `mixtures` and `settings` need no torch."""
