"""Tells people when a machine's state changes or it falls silent. Others use `targets` to say
where, and `courier` to have it done."""
