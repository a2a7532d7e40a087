"""Detectors on timbral features, which the registry finds by name."""
