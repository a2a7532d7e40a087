"""What Explain draws."""
