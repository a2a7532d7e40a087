"""Branches, calibration, verdicts and the model file."""
