"""What the autoencoders share: scoring by residuals, the networks and their training."""
