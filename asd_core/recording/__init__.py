"""Makes recordings, where the rest of the product is handed them.

- `sound_card`: one clip from a sound card, for `asd record`.
- `schedule`: such clips at regular times, through faults of the card or the disk.
- `takes`: what the browser's recorder (in assets/) hands in, and what its user is told.
"""
