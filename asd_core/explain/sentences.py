"""Puts measured changes into plain words. They describe the sound and claim no diagnosis."""

from collections.abc import Sequence

from asd_core.clock import clock
from asd_core.explain.change import LONGEST_BURST_S, Change, Gap, Moment
from asd_core.explain.fault_frequencies import Mechanics, match

_LEAST_BEYOND_DB = 1.0
_SURELY_NEW_DB = 5.0
_LOWEST_NAMED_HZ = 30
_MOST_TIMES_NAMED = 3
_LONGEST_CLICK_S = 0.3
_COUNTABLE_BELOW_HZ = 2
_RUMBLE_BELOW_HZ = 350
_HISS_ABOVE_HZ = 2000
_TONE_RESOLUTION_HZ = 1.0
_RATE_RESOLUTION_HZ = 0.1


def hertz(hz: float) -> str:
    """A tone's frequency, to the hertz, since engineers look it up."""
    return f"{hz:,.0f} Hz"


def band(low_hz: float, high_hz: float, joint: str = "–") -> str:
    """To as few digits as tell the ends apart."""
    digits = 2 if high_hz > 1.15 * low_hz else 3
    low, high = (float(f"{hz:.{digits}g}") for hz in (low_hz, high_hz))
    if high < 1000:
        return f"{low:.0f}{joint}{high:.0f} Hz"
    if low < 1000:
        return f"{low:.0f} Hz{joint}{high / 1000:g} kHz"
    return f"{low / 1000:g}{joint}{high / 1000:g} kHz"


def seconds(time_s: float) -> str:
    """Minutes and hours are written as a player shows them."""
    return f"{time_s:.1f} s" if time_s < 60 else clock(time_s, 1)


def decibels(db: float) -> str:
    return f"{abs(db):.{0 if abs(db) >= 2.95 else 1}f} dB".replace(".0 ", " ")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(change: Change, *, filtered: bool = False) -> str:
    where = _where(change)
    size, than = _size(change.gap)
    if change.faint:
        than = "than at other times" if change.is_stretch else "than the sound before and after"
    times = when(change.moments)
    short = any(m.end_s - m.start_s < _LONGEST_CLICK_S for m in change.moments[:1])
    louder = "louder" if change.louder else "quieter"
    stronger = "stronger" if change.louder else "weaker"
    match change.kind:
        case "tone":
            return f"{_tone(change)}{_lasting(change)}."
        case "clicks" if change.absent:
            return f"The usual clicks are missing: peaks {where} are {size} weaker {than}."
        case "knocks" if short or change.faint:
            if change.rate_hz and change.rate_hz >= _COUNTABLE_BELOW_HZ:
                times = f" ({_rate(change.rate_hz)} a second)"
            knocks = "knocks" if short else "bursts of sound"
            new = "new " if change.gap.beyond >= _SURELY_NEW_DB else ""
            return f"There are {new}{knocks} {where}, {size} louder {than}{times}."
        case "clicks" if short and change.louder and len(change.moments) == 1:
            return f"One click is {size} stronger {where} {than}{times}."
        case "clicks" | "knocks":
            peaks = "clicks" if short else "loudest moments"
            return f"The {peaks} are {size} {stronger} {where} {than}{times}."
        case "burst":
            brief = "brief " if _is_brief(change.moments[0]) else ""
            return f"There is one {brief}sound {where}, {size} louder {than}{times}."
        case "rhythm":
            return f"{_rhythm(change, where)}{_lasting(change)}."
        case "level":
            return f"The whole sound is {size} {louder} {than}, at all frequencies alike."
        case "band" if change.louder:
            how = _lasting(change, ", throughout")
            if change.rate_hz:
                how = f", pulsing {_rate(change.rate_hz)} times a second{_lasting(change)}"
            return f"There is more {_noise(change)} {where}: {size} louder {than}{how}."
        case "band":
            return f"The sound {where} is {size} quieter {than}{_lasting(change, ', throughout')}."
    lead = "With the background filtered out, the" if filtered else "The"
    return (
        f"{lead} sound {where} differs from healthy in its detail, at much its usual level{times}."
    )


def label(change: Change) -> str:
    """A few words, for a region on a picture."""
    size = f"{'+' if change.louder else '−'}{decibels(_claimed(change.gap))}"
    if change.tone_hz is not None:
        tone = hertz(change.tone_hz)
        return f"Tone moved to {tone}" if change.moved_from_hz else f"Tone at {tone} {size}"
    if change.kind == "rhythm":
        return f"Pulsing at {_rate(change.rate_hz)} Hz" if change.rate_hz else "Rhythm"
    if change.kind == "clicks" and change.absent:
        return "Clicks missing"
    if change.kind == "pattern":
        return "Unusual detail"
    names = {"clicks": "Click", "knocks": "Knock", "burst": "Brief sound", "level": "Level"}
    band_name = _noise(change).capitalize() if change.louder else "Quieter"
    return f"{names.get(change.kind, band_name)} {size}"


def match_sentence(changes: Sequence[Change], mechanics: Mechanics) -> str:
    """About the strongest change that coincides with one of the machine's frequencies, if any."""
    for change in changes:
        tone, rate = change.tone_hz, change.rate_hz
        if tone and (found := match(tone, mechanics, resolution_hz=_TONE_RESOLUTION_HZ)):
            return f"{hertz(tone)} matches {found}."
        if rate and (found := match(rate, mechanics, resolution_hz=_RATE_RESOLUTION_HZ)):
            where = band(change.low_hz, change.high_hz)
            return f"The pulsing at {where}, {_rate(rate)} times a second, matches {found}."
    return ""


def _where(change: Change) -> str:
    if change.low_hz < _LOWEST_NAMED_HZ:
        return f"below {band(0, change.high_hz).rpartition('–')[2]}"
    return f"between {band(change.low_hz, change.high_hz, ' and ')}"


def _claimed(gap: Gap) -> float:
    return gap.beyond if abs(gap.beyond) >= _LEAST_BEYOND_DB else gap.usual


def _size(gap: Gap) -> tuple[str, str]:
    if abs(gap.beyond) >= _LEAST_BEYOND_DB:
        return decibels(gap.beyond), "than in any healthy recording"
    return decibels(gap.usual), "than in the most similar healthy recordings"


def when(moments: Sequence[Moment]) -> str:
    if not moments:
        return ""
    if len(moments) == 1 and not _is_brief(moments[0]):
        return f" ({_from_to(moments[0])})"
    times = [seconds(t) for t in sorted(m.start_s for m in moments[:_MOST_TIMES_NAMED])]
    times = list(dict.fromkeys(times))
    if len(moments) > _MOST_TIMES_NAMED:
        return f" (at {', '.join(times)} and {len(moments) - len(times)} more)"
    return f" (at {listed(times)})"


def _lasting(change: Change, otherwise: str = "") -> str:
    in_order = sorted(change.moments, key=lambda moment: moment.start_s)
    return f", {listed([_from_to(moment) for moment in in_order])}" if in_order else otherwise


def _from_to(moment: Moment) -> str:
    return f"from {seconds(moment.start_s)} to {seconds(moment.end_s)}"


def _is_brief(moment: Moment) -> bool:
    return moment.end_s - moment.start_s < LONGEST_BURST_S


def _noise(change: Change) -> str:
    if change.high_hz <= _RUMBLE_BELOW_HZ:
        return "rumble"
    return "hiss" if change.low_hz >= _HISS_ABOVE_HZ else "noise"


def _rate(hz: float) -> str:
    return f"{hz:.{1 if hz < 100 else 0}f}".removesuffix(".0")


def _tone(change: Change) -> str:
    assert change.tone_hz is not None
    tone, (size, than) = hertz(change.tone_hz), _size(change.gap)
    if change.moved_from_hz:
        return f"A tone has moved from {hertz(change.moved_from_hz)} to {tone}"
    if not change.absent or (change.louder and change.gap.beyond < _SURELY_NEW_DB):
        return f"The tone at {tone} is {size} {'louder' if change.louder else 'quieter'} {than}"
    if change.louder:
        return f"There is a new tone at {tone}, {size} louder {than}"
    return f"The usual tone at {tone} is missing: that frequency is {size} quieter {than}"


def _rhythm(change: Change, where: str) -> str:
    how = f"{'more' if change.louder else 'less'} strongly {_size(change.gap)[1]}"
    if change.rate_hz is not None:
        rate = _rate(change.rate_hz)
        if change.is_own:
            size, than = _size(change.gap)
            return (
                f"The machine runs unevenly: its beat of {rate} a second is {size} stronger {than}"
            )
        lead = "There is a new rhythm: the" if change.gap.beyond >= _LEAST_BEYOND_DB else "The"
        return f"{lead} sound {where} pulses {rate} times a second, {how}"
    assert change.rates_hz is not None
    rates = " to ".join(f"{hz:.2g}" for hz in change.rates_hz)
    pace = f"({rates} times a second)"
    return f"The rhythm has changed: the sound {where} swells and fades {how} {pace}"
