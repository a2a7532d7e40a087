"""A frozen, pretrained audio network, and a memory bank of what it makes of healthy sound."""
