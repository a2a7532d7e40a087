"""Names the change behind a suspect band, and times it. Use `kinds` and `timing`."""
