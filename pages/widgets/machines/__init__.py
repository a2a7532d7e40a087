"""What Machines draws."""
