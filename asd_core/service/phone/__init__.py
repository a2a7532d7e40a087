"""The phone page of `asd serve --phone`.

- `serving`: adds it to the service.
- `routes`: the page (from assets/phone), and what it asks for.
- `pairing`: the one-time codes that phones trade for tokens. The app makes them too.
- `certificate`: HTTPS, without which a phone withholds its microphone.
"""
