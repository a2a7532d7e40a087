"""Data set layouts and metrics."""
