"""Filters that bring the machine out of the noise."""
