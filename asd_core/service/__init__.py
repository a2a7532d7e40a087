"""`asd serve`: the workspace over HTTP.

Only `tokens`, `phone.pairing` and `phone.certificate` can be imported without the `serve` extra.
"""
