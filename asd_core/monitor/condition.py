"""A machine's state in words: the reason, and what to do next."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from asd_core.features.departure import Departure, Place
from asd_core.monitor.rules import RULES
from asd_core.monitor.track import State, Track

_ROUTE = timedelta(hours=1)
"""With longer gaps, the next recording is too far off to wait for."""
_MOST_UNUSABLE = 3
_SLOW_HZ = 5
"""A few seconds of sound cannot tell slower rates apart."""


@dataclass(frozen=True)
class Condition:
    state: State | None
    """None until a model has judged a recording that it did not learn from."""
    reason: str
    next_step: str
    since: datetime | None = None
    case: int | None = None
    """The number of the case behind the state."""
    still_learning: bool = False
    """The model may miss a fault, so `ok` says little."""
    overdue: bool = False
    """Usable recordings have stopped coming, so the state may be out of date."""
    last_heard: datetime | None = None

    def as_dict(self) -> dict[str, Any]:
        return for_json(vars(self))


def for_json(cells: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in cells.items()
    }


def condition_of(track: Track, now: datetime, *, still_learning: bool = False) -> Condition:
    pace, state = track.pace, track.state if track.judged else None
    is_deaf = track.unusable_run >= _MOST_UNUSABLE
    overdue = is_deaf or (pace.due is not None and now > pace.due)
    reason, step = _words(track) if state else ("No new recording has been judged.", "Add one.")
    if still_learning and state == "ok":
        reason = "Nothing unusual was heard, but the model is still learning and may miss a fault."
        step = "Add healthy recordings from other days, and train again."
    if is_deaf:
        reason += f" The last {track.unusable_run:,} recordings were unusable."
    elif overdue and pace.last:
        reason += f" There has been no usable recording since {moment(pace.last)}."
    if overdue and state in (None, "ok"):
        step = "Make a new recording, or check the recorder and its microphone."
    since, case = track.since if state else None, track.present_case
    return Condition(state, reason, step, since, case, still_learning, overdue, pace.last)


def _words(track: Track) -> tuple[str, str]:
    spell, state = track.spell, track.running_state
    if track.is_stopped:
        reason = f"The machine seems not to be running{_since(track.since)}."
        if state in ("alert", "urgent"):
            return f"{reason} Its state before was {state}.", "Inspect it before it is restarted."
        return reason, "If it should be running, go and look."
    confirmed = track.confirmed and f"A confirmed fault ({track.confirmed}) awaits repair."
    if state == "ok" or not track.evidence.amount:
        if confirmed:
            return confirmed, "Record the repair once it is done."
        if track.evidence.quiet_run or not track.evidence.amount:
            return "It sounds as usual.", "Nothing to do."
        return "The latest recording stood out, as some do by chance.", "Nothing to do yet."
    reason = " ".join(filter(None, [confirmed, _how_many(track), *_what_changed(track)]))
    if state == "urgent":
        return reason, "Inspect it now, and consider stopping it."
    if state == "alert":
        return reason, "Plan the repair." if confirmed else "Listen, and plan an inspection."
    if 2 * spell.set_ups > spell.changed:
        return reason, "Check the microphone's place and its gain."
    if track.pace.spacing >= _ROUTE and not spell.has_alerted:
        return reason, "Record again now, to see whether it holds."
    return reason, "Listen to it. The next recordings will show whether it holds."


def _how_many(track: Track) -> str:
    spell = track.spell
    if spell.has_alerted and track.running_state == "watch":
        return f"It had sounded wrong{_since(spell.since)}, and has quietened."
    if spell.changed == 1:
        which = "The latest recording" if spell.clips == 1 else "One recent recording"
        return f"{which} {'raised an alarm' if spell.alarms else 'stood out'}."
    count = "All" if spell.changed == spell.clips else f"{spell.changed:,} of the"
    count = "Both" if spell.changed == spell.clips == 2 else f"{count} {spell.clips:,}"
    how = "sound as if the set-up had changed" if 2 * spell.set_ups > spell.changed else ""
    recordings = f"recordings{_since(spell.since)}" if spell.since else "recent recordings"
    return f"{count} {recordings} {how or 'sound changed'}."


def _what_changed(track: Track) -> list[str]:
    case, growth = track.cases.get(track.spell.case), track.spell.growth
    said = [change_sentence(case.sound)] if case and case.sound else []
    if case and case.sounds_like and case.sounds_like != track.confirmed:
        said.append(f"It sounds like a fault met before: {case.sounds_like}.")
    since, gain_db = growth.gain
    if growth.is_fast:
        said.append(f"Its loudest change has grown by {gain_db:.0f} dB{_since(since)}.")
    elif growth.size_db >= RULES.grave_db:
        said.append(f"One band is {growth.size_db:.0f} dB over healthy, which is very large.")
    elif track.running_state == "urgent" and growth.urgent_at_db:
        said.append(f"One band had risen to {growth.urgent_at_db:.0f} dB over healthy.")
    return said


def change_sentence(sound: Departure) -> str:
    """Empty where nothing stands out."""
    if not sound.places:
        return ""
    place = sound.places[0]
    db = sound.db[place.index]
    return f"The {place_words(place)} is {abs(db):.0f} dB {'over' if db > 0 else 'under'} healthy."


def place_words(place: Place) -> str:
    from asd_core.explain.sentences import band

    low, high = place.edges_hz
    if place.view == "envelope":
        near = f"near {(low + high) / 2:.0f} Hz" if high > _SLOW_HZ else f"below {_SLOW_HZ} Hz"
        return f"pulsing {near}"
    what = {"steady": "steady sound", "impacts": "peak level", "tones": "tone"}
    return f"{what[place.view]} at {band(low, high)}"


def place_name(place: Place) -> str:
    words = place_words(place)
    return words[0].upper() + words[1:]


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M}"


def _since(time: datetime | None) -> str:
    return f" since {moment(time)}" if time else ""
