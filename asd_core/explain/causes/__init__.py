"""Likely causes of a change, from physics. docs/causes.md gives the reasoning.

Others use `diagnosis.diagnose`, `records` and `advice`.
"""
