"""What all pages share: one escaping template engine and one palette. It needs no matplotlib."""

from math import isnan
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from neurodx.reporting.table import LONG_WORD, longest_word

# Okabe and Ito's colours, then Paul Tol's muted ones: colour-blind readers can tell them apart.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#555555"),
)
INK, MUTED, RULE = "#1c2430", "#566273", "#d9dee5"


def colour(number: int) -> str:
    """The colour of a cohort's class, by its place among the classes."""
    return PALETTE[number % len(PALETTE)]


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}%"


_TEMPLATES = Environment(
    loader=PackageLoader("neurodx.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"percent": percent, "colour": colour}
_TEMPLATES.filters["long"] = lambda text: "long" if longest_word(text) > LONG_WORD else ""
_TEMPLATES.tests["known"] = lambda number: not isnan(number)


def render(template: str, **values: Any) -> str:
    """A file of templates/, filled in. One that extends base.html needs `simulated`."""
    return _TEMPLATES.get_template(template).render(values)
