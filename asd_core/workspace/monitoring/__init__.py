"""The state and the cases of a workspace's machines, and what people decide of them."""
