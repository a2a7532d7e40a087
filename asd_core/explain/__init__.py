"""Turns a detector's evidence into regions and sentences."""
