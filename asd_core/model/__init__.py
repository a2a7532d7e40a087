"""A trained model as data: `model.TrainedModel`, the `records` that it gives, and its `file`."""
