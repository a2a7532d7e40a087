"""Which column of a table holds which fact, going by its heading."""

import re
from collections.abc import Sequence

# Each column's headings, the surest first, without case, spaces, punctuation or units.
_HEADINGS = {
    "file": "file path filepath filename audiofile soundfile wav clip recording audio name",
    "machine": "machine machinename machinetype asset equipment",
    "unit": "unit machineid unitid section",
    "label": "label status health class state result verdict",
    "is faulty": "faulty fault defect defective isfaulty anomaly isanomaly anomalous abnormal",
    "is healthy": "healthy ishealthy normal isnormal ok",
    "split": "split",
    "domain": "domain operatingcondition",
    "condition": "condition",
    "group": "group take session sitting",
    "time": "time timestamp datetime recordingtime recordedat recorded",
    "date": "date recordingdate day",
}
KNOWN = "machine, unit, label, split, domain, group, rpm or time"
LABEL_COLUMNS = ("label", "is faulty", "is healthy")
_QUALIFIER = re.compile(r"[(\[](.*)[)\]]|(?<![a-z])(utc|gmt)(?![a-z])", re.IGNORECASE)
# "speed" alone may be a setting, a belt's metres a second or a drive's hertz.
_WHOSE = "(?:shaft|motor|rotor|spindle|engine|fan|pump|running|rotation|rotational|nominal)"
_RPM = re.compile(rf"{_WHOSE}?(?:speed|n|drehzahl)?(?:in)?(?:rpm|(?:1|r|rev|u)min|min1)|drehzahl")
_TURNS_A_SECOND = re.compile(r"(?:shaft|rotation|rotational)(?:speed|frequency|rate)(?:hz|rps)")


def plain(heading: str) -> str:
    return _letters(_QUALIFIER.sub("", heading))


def qualifier(heading: str) -> str:
    """The unit or zone in a heading such as "time (s)" or "time_utc"."""
    found = _QUALIFIER.search(heading)
    return (found[1] or found[2] or "").strip() if found else ""


def places_of(column: str, header: Sequence[str]) -> list[int]:
    """Where its headings stand, the surest first."""
    if column == "rpm":
        return [n for n, each in enumerate(header) if _RPM.fullmatch(_letters(each)) or in_hz(each)]
    plains = [plain(heading) for heading in header]
    return [plains.index(word) for word in _HEADINGS[column].split() if word in plains]


def find_columns(header: Sequence[str]) -> dict[str, int]:
    found = {column: places_of(column, header) for column in (*_HEADINGS, "rpm")}
    return {column: places[0] for column, places in found.items() if places}


def in_hz(heading: str) -> bool:
    return bool(_TURNS_A_SECOND.fullmatch(_letters(heading)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
