"""From healthy recordings to a calibrated model: `train.train_on`."""
