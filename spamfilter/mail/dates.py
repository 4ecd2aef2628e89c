"""The dates in a header, as seconds since 1970."""

import re
from datetime import date

_DATE = re.compile(
    r"(\d\d?)[ -]++([A-Za-z]{3})[ -]++(\d{2,4})\s++"
    r"(\d\d?):(\d\d)(?::(\d\d))?\s*+([+-]\d{4}|[A-Z]*+)",
    re.ASCII,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONE_HOURS = dict(EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7)  # noqa: C408
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def timestamp(value: str) -> int | None:
    """The date in a Date or Received field. `email.utils` would double the start-up time."""
    found = _DATE.search(value[value.rfind(";") + 1 :][:200])
    if not found:
        return None
    day, month, year_digits, hour, minute, second, zone = found.groups("0")
    year = int(year_digits)
    if year < 1000:
        year += 2000 if year < 50 else 1900
    try:
        days = date(year, _MONTHS.index(month.lower()) + 1, int(day)).toordinal() - _EPOCH_DAY
    except ValueError:
        return None
    if zone[-1:].isdigit():
        ahead = int(zone[:3]) * 60 + int(zone[0] + zone[3:])
    else:
        ahead = _ZONE_HOURS.get(zone, 0) * 60
    return ((days * 24 + int(hour)) * 60 + int(minute) - ahead) * 60 + int(second)
