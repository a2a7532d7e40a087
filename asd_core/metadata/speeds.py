"""A shaft's speed, where a name or a table's cell says that it is one."""

import re
from collections.abc import Iterable

from asd_core.metadata.cells import CellError

_NUMBER = r"(?<!\d)([1-9],\d{3}|[1-9]\d{1,4}(?:\.\d\d?)?)(?!\d)"
_RPM_AFTER, _RPM_BEFORE = r"rpm(?![a-z])", r"(?<![a-z])rpm"
_SURE = (f"{_NUMBER}{_RPM_AFTER}", f"{_RPM_BEFORE}[=:]?{_NUMBER}")
_APART = (f"{_NUMBER}[-_ ]{_RPM_AFTER}", f"{_RPM_BEFORE}[-_ ]{_NUMBER}")


def rpm_in_name(nearest_first: Iterable[str]) -> float | None:
    """None where two numbers could be it, as in "1200_rpm_1500"."""
    for part in nearest_first:
        for patterns in (_SURE, _APART):
            found = {each for p in patterns for each in re.findall(p, part, re.IGNORECASE)}
            if found:
                return float(found.pop().replace(",", "")) if len(found) == 1 else None
    return None


def rpm_in_cell(text: str, *, in_hz: bool) -> float | None:
    """None for a machine at rest."""
    number = re.sub(r"rpm$|[\s'’]", "", text.casefold())
    if not in_hz and re.fullmatch(r"[1-9]\d[.,]\d{3}", number):
        raise CellError(text, "where the mark could part thousands or decimals. Write it as 12000")
    # Nobody gives a speed under 10 rpm to three decimals.
    if not in_hz and (parts := re.fullmatch(r"([1-9])([.,])(\d{3})((?!\2)[.,]\d+)?", number)):
        number = parts[1] + parts[3] + (parts[4] or "")
    if not re.fullmatch(r"\d{1,6}([.,]\d*)?(e\+?0?[0-5])?", number):
        raise CellError(text, "which is no speed. Write one number, such as 1480, or nothing")
    return float(number.replace(",", ".")) * (60 if in_hz else 1) or None
