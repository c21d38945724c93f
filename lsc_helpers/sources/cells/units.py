"""Units of power and energy, and the column names that mention them."""

import re
import unicodedata

from lsc_helpers.sources.cells.table import words

# To MW, to MWh or to MVA.
SCALES = {"mw": 1.0, "kw": 1e-3, "w": 1e-6, "mwh": 1.0, "kwh": 1e-3, "wh": 1e-6, "mva": 1.0, "kva": 1e-3}
SPELLINGS = {unit.lower(): unit for unit in ("MW", "kW", "W", "MWh", "kWh", "Wh", "MVA", "kVA")}

_UNIT = r"[mk]wh?|[mk]va"
_UNIT_WORD = re.compile(rf"(?<![^\W_])({_UNIT})(?![^\W_])|[(\[](wh?)[)\]]", re.I)
_UNIT_SUFFIX = re.compile(rf"(?<=\S)(\s*[(\[]({_UNIT}|wh?)[)\]]|[_ ]({_UNIT}))$", re.I)
_POWER_WORDS = {*SCALES, "value", "values", "power", "demand", "load", "reading", "flow", "energy", "consumption"}
# No place has one of these in its name.
_NEVER_PLACES = {
    *("mvar", "kvar", "mvarh", "kvarh", "reactive", "temperature", "humidity", "pressure", "irradiance", "radiation"),
    *("precipitation", "rainfall", "windspeed", "dewpoint", "hpa", "degc", "hz", "frequency"),
}
# These say what was measured if they end a name, but Price Street is a place.
_LAST_WORDS = {"volts", "voltage", "kv", "amps", "amperes", "pf", "quality", "flag", "status", "temp", "price", "speed"}
_OTHER_QUANTITIES = {*_NEVER_PLACES, *_LAST_WORDS, "current", "factor", "rain", "cloud", "ghi", "rh", "tariff"}
_QUALIFIERS = {
    *("inst", "derived", "active", "real", "apparent", "net", "gross", "import", "export", "metered", "measured"),
    *("mean", "avg", "average", "max", "min", "peak", "total", "sum", "raw", "corrected", "p", "q", "s"),
}
_OTHER_QUALIFIERS = {"a", "v", "c", "f", "m", "air", "wind", "cover", "location", "spot", "gbp", "eur", "usd", "phase"}
_OTHER_UNIT = re.compile(r"[(\[] *(°.*|deg.*|%|.+/(s|h|m2|[mk]wh)|k?pa|mbar|mm|k?v|ka|pu) *[)\]]", re.I)


def named_unit(text: str) -> str | None:
    """The unit that a column name or a cell mentions, in lower case."""
    text = unicodedata.normalize("NFKC", text)
    if (bare := text.strip(" .").lower()) in SCALES and len(bare) > 1:
        return bare
    found = _UNIT_WORD.search(text)
    return (found[1] or found[2]).lower() if found else None


def without_unit(name: str) -> str:
    """`Alder (MW)` and `Alder_MW` are both `Alder`."""
    return _UNIT_SUFFIX.sub("", name)


def names_a_quantity(name: str) -> bool:
    """Whether a column name says only what was measured (`MW Inst`, `Volts`), and not where."""
    said = set(words(name)) - _QUALIFIERS
    if said & _OTHER_QUANTITIES:
        said = {word for word in said if re.sub(r"\d", "", word) not in {"", *_OTHER_QUALIFIERS}}
    return bool(said - {"w"}) and said <= _POWER_WORDS | _OTHER_QUANTITIES


def names_another_quantity(name: str) -> bool:
    """Whether a column holds something like volts or MVAr. `Alder 11 kV` is a place."""
    said = words(name)
    is_rating = re.search(r"\d ?_?kv\W*$", name, re.I)
    ends_so = bool(said) and said[-1] in _LAST_WORDS and not is_rating
    says_so = not _NEVER_PLACES.isdisjoint(said) or bool(_OTHER_UNIT.search(unicodedata.normalize("NFKC", name)))
    return ends_so or says_so or (names_a_quantity(name) and not _OTHER_QUANTITIES.isdisjoint(said))
