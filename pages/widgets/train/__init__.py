"""What Train draws."""
