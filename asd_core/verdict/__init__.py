"""From a recording to its verdict: `assess.assess` for one, and `scoring` for many."""
