"""The units and currencies that are read, as texts spell them. Pint converts between units."""

from functools import cache
from typing import Any

_CURRENCIES = {
    "USD": "$ us$ usd dollar dollars",
    "EUR": "\u20ac eur euro euros",
    "GBP": "\u00a3 gbp pound pounds",
    "JPY": "\u00a5 jpy yen",
    "CNY": "\u00a5 cny rmb yuan",
    "INR": "\u20b9 inr rupee rupees",
    "CAD": "c$ cad",
    "AUD": "a$ aud",
    "CHF": "chf franc francs",
    "NOK": "nok kr kroner",
    "SEK": "sek kr kronor",
    "DKK": "dkk kr kroner",
}
_MEASURES = {
    "percent": "% percent pct",
    "microgram": "mcg \u00b5g microgram micrograms",
    "milligram": "mg milligram milligrams",
    "gram": "g gram grams",
    "kilogram": "kg kgs kilo kilos kilogram kilograms",
    "metric_ton": "ton tons tonne tonnes",
    "ounce": "oz ounce ounces",
    "pound": "lb lbs pound pounds",
    "millimeter": "mm millimeter millimeters millimetre millimetres",
    "centimeter": "cm centimeter centimeters centimetre centimetres",
    "meter": "m meter meters metre metres",
    "kilometer": "km kilometer kilometers kilometre kilometres",
    "inch": "inch inches",
    "foot": "ft foot feet",
    "yard": "yd yard yards",
    "mile": "mi mile miles",
    "meter ** 2": "m\u00b2 m2 sqm",
    "foot ** 2": "ft\u00b2 sqft",
    "hectare": "ha hectare hectares",
    "acre": "acre acres",
    "milliliter": "ml milliliter milliliters millilitre millilitres",
    "liter": "l liter liters litre litres",
    "gallon": "gal gallon gallons",
    "teaspoon": "tsp teaspoon teaspoons",
    "tablespoon": "tbsp tablespoon tablespoons",
    "millisecond": "ms millisecond milliseconds",
    "second": "sec secs second seconds",
    "minute": "min mins minute minutes",
    "hour": "h hr hrs hour hours",
    "day": "day days",
    "week": "week weeks",
    "month": "month months",
    "year": "yr yrs year years",
    "decade": "decade decades",
    "century": "century centuries",
    "degC": "\u00b0c \u00bac celsius",
    "degF": "\u00b0f \u00baf fahrenheit",
    "kilometer / hour": "km/h kph",
    "mile / hour": "mph",
    "kilobyte": "kb kilobyte kilobytes",
    "megabyte": "mb megabyte megabytes",
    "gigabyte": "gb gigabyte gigabytes",
    "terabyte": "tb terabyte terabytes",
    "watt": "w watt watts",
    "kilowatt": "kw kilowatt kilowatts",
    "megawatt": "mw megawatt megawatts",
    "kilowatt_hour": "kwh",
    "volt": "v volt volts",
    "hertz": "hz hertz",
    "megahertz": "mhz",
    "gigahertz": "ghz",
}

CURRENCIES = frozenset(_CURRENCIES)
UNITS = {
    spelling: frozenset(
        n for n, own in (_CURRENCIES | _MEASURES).items() if spelling in own.split()
    )
    for spellings in (_CURRENCIES | _MEASURES).values()
    for spelling in spellings.split()
}
"""What each spelling may mean. A pound is a currency or a weight."""


def converted(amount: float, unit: str, target: str) -> float | None:
    """None if the two measure different things. No currency converts to another."""
    if unit == target:
        return amount
    if unit in CURRENCIES or target in CURRENCIES:
        return None
    quantity = _registry().Quantity(amount, unit)
    return float(quantity.to(target).magnitude) if quantity.is_compatible_with(target) else None


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    registry.define("decade = 10 * year")
    return registry
