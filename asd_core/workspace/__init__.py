"""The SQLite catalogue, the audio store and background jobs."""
