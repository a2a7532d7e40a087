"""The default detector: `detector.Bands`."""
