"""A machine's state and cases over time. docs/monitoring.md gives the reasoning.

Every interface folds `track.Track.add` over `readings.Reading`s in time order, so that a state
never depends on later clips, and `condition.condition_of` puts the result into words.
"""
