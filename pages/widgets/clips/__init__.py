"""What Clips draws, and other pages borrow to show a clip."""
