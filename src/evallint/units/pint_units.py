"""Asking pint what a unit means, with its traps closed. Importing this module is slow."""

import math
import os
import re
from functools import cache
from typing import Any

import pint

from evallint.core.spelling import nearest
from evallint.language.values import show
from evallint.units.dimensions import BASE_UNITS, MAX_EXPONENT, dimension_of
from evallint.units.units import BadUnit, Unit

MAX_LENGTH = 100
_OURS = os.path.join(os.path.dirname(__file__), "evaluation_units.txt")
_SI = (
    "second meter gram ampere kelvin mole candela radian steradian hertz newton pascal joule watt coulomb "
    "volt farad ohm siemens weber tesla henry degree_Celsius lumen lux becquerel gray sievert katal"
)
_BESIDE_SI = (
    "minute hour day degree arcminute arcsecond hectare liter metric_ton dalton electron_volt "
    "astronomical_unit watt_hour ampere_hour micron"
)
_RELATIVE = ("percent", "permille", "ppm", "ppb", "times")
_OFTEN_MEANT = (
    "ms ns sec min kg Hz kHz MHz GHz kW kWh kJ mJ kB MB GB TB KiB MiB GiB TiB Mbps Gbps GFLOP TFLOP "
    "GFLOPS TFLOPS millisecond microsecond nanosecond kilogram kilometer millimeter kilowatt kilojoule "
    "kilobyte megabyte gigabyte terabyte degC"
)
_SIGNS = str.maketrans(
    {"%": " percent ", "‰": " permille ", "$": " USD ", "€": " EUR ", "μ": "µ", "−": "-", "⋅": "*", "℃": "°C"}
)
_WORD = r"°?[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹][^\W⁰¹²³⁴⁵⁶⁷⁸⁹]*"
_DIGITS = r"-?\d{1,2}(?:\.\d{1,6})?"
_EXPONENT = rf"(?:\^|\*\*) ?(?:{_DIGITS}|\({_DIGITS}(?:/[1-9])?\))|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{{1,2}}"
# pint evaluates whatever arithmetic it is given, so it sees only words, products and plain exponents.
_WELL_FORMED = re.compile(
    rf"(?:1 ?(?=/))?(?:(?>{_WORD}|°|\))(?: ?(?:{_EXPONENT})(?! ?(?:\^|\*\*)))?|[ (/·×]|\*(?! ?\*))++"
)
_PER_MANY = re.compile(r"(?:/|\bper ) ?([1-9]\d{0,9}) ?([kKM]?) (?=\w)")
_MANY = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}
_HOW_TO_WRITE = "write a product or quotient of units, as in ms, tokens/s or m/s^2"


def parse_unit(text: str, counts: tuple[str, ...] = ()) -> Unit | BadUnit:
    if len(text) > MAX_LENGTH:
        return BadUnit(f"the unit is longer than {MAX_LENGTH} characters", _HOW_TO_WRITE)
    many = math.prod(int(number) * _MANY[suffix] for number, suffix in _PER_MANY.findall(text))
    expression = " ".join(_PER_MANY.sub("/", text).translate(_SIGNS).split())
    expression = f"1{expression}" if expression.startswith("/") else expression
    malformed = BadUnit(f"{show(text)} is not a well-formed unit", _HOW_TO_WRITE)
    if not _WELL_FORMED.fullmatch(expression):
        advice = f"an exponent is one number, of at most {MAX_EXPONENT}"
        return malformed._replace(help=advice) if re.search(r"\^|\*\*", text) else malformed
    try:
        unit = _measure(expression, counts)
    except pint.UndefinedUnitError as error:
        return _unknown(text, error.unit_names[0], counts)
    # Its parser lets the errors of the tokenizer and of its own assertions out.
    except Exception:
        return malformed
    if not 0 < unit.factor < math.inf or any(abs(power) > MAX_EXPONENT for _, power in unit.dimension):
        return BadUnit(f"{show(text)} is too large or too small a unit to compute with", _HOW_TO_WRITE)
    if word := next((w for w in re.findall(_WORD, expression) if _is_fraction_of_a_count(w, counts)), ""):
        meant = "MB" if word.lower() == "mb" else word[0].upper() + word[1:]
        reason = f"{show(word)} would be a fraction of something that is only counted whole"
        return BadUnit(reason, f"did you mean '{text.replace(word, meant)}'?")
    return unit._replace(factor=unit.factor / many)


def _is_fraction_of_a_count(word: str, counts: tuple[str, ...]) -> bool:
    """pint reads `mb` as a millibit and `pb` as a picobit, which nobody means."""
    registry = _registry(counts)
    for prefix, name, _ in registry.parse_unit_name(word)[:1]:
        bases = {base.strip("[]") for base in registry.get_dimensionality(name)}
        is_counted = "information" in bases or not bases <= {*BASE_UNITS, "USD", "EUR"}
        if prefix and is_counted and name != "nat" and registry.convert(1, prefix + name, name) < 1:
            return True
    return False


def _measure(expression: str, counts: tuple[str, ...]) -> Unit:
    registry = _registry(counts)
    parsed = registry.parse_units_as_container(expression)
    powers = {base.strip("[]"): power for base, power in registry.get_dimensionality(parsed).items()}
    dimension = dimension_of(powers.items())
    # pint's root unit of mass is the gram.
    factor = registry.get_root_units(parsed, check_nonmult=False)[0] / 1000 ** powers.get("mass", 0)
    names = [registry.parse_unit_name(name)[0][1].removeprefix("delta_") for name in parsed]
    is_temperature = dimension == (("temperature", 1),)
    return Unit(
        float(f"{factor:.15g}"),
        dimension,
        is_si=set(names) <= {*_accepted(), *counts},
        is_relative=len(names) == 1 and names[0] in _RELATIVE,
        offset=float(registry.convert(0.0, parsed, "kelvin")) if is_temperature else 0.0,
    )


def _unknown(text: str, word: str, counts: tuple[str, ...]) -> BadUnit:
    reason = f"{show(word)} is not a known unit" + ("" if word == text else f", in {show(text)}")
    if meant := nearest(word, [*_accepted(), *_OFTEN_MEANT.split(), *counts], likeness=0.78):
        return BadUnit(reason, f"did you mean '{text.replace(word, meant)}'?")
    advice = "if it counts something, list it in the singular under `units` in the settings"
    return BadUnit(reason, f'{advice}; a pure number has the unit "—"')


@cache
def _accepted() -> list[str]:
    with open(_OURS, encoding="utf-8") as stream:
        ours = re.findall(r"^(\w+) =", stream.read(), re.MULTILINE)
    return [*_SI.split(), *_BESIDE_SI.split(), *ours]


@cache
def _registry(counts: tuple[str, ...]) -> Any:
    """Starting from an empty one, pint works nothing out until our definitions have replaced its own."""
    registry: Any = pint.UnitRegistry(None, on_redefinition="ignore")
    registry.load_definitions(os.path.join(os.path.dirname(pint.__file__), "default_en.txt"))
    registry.load_definitions(_OURS)
    for word in counts:
        # To declare a word such as token or second again changes nothing.
        if word not in _accepted():
            plurals = (f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies")
            registry.define(f"{word} = [{word}] = _ = {' = '.join(plurals)}")
    return registry
