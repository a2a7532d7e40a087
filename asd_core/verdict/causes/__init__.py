"""What else than a fault can raise a score, one file each. Use `search.find_causes`."""
