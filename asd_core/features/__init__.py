"""Pure array functions. Time is on the last axis."""
