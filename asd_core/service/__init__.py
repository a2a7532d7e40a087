"""`asd serve`: the workspace over HTTP. Only `tokens` can be used without the `serve` extra."""
