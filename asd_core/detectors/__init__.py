"""One file a detector, one shared interface, one registry."""
