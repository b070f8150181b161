"""Looks up list prices in genai-prices, which bundles them and needs no network."""

import os
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from ..transcript.entry import Request

_DAY = 86_400
_Price = tuple[tuple[int, float], ...]  # Dollars per token above each context size, largest size first.


class Rates(NamedTuple):
    """The dollars per token of one request."""

    input: float
    output: float
    cache_write: float
    cache_read: float


def rates_for(model: str, request: Request, when: float) -> Rates | None:
    """Return the rates that applied to a request, or None if its model has no known price."""
    prices = _prices(model, int(when // _DAY), request.speed == "fast", request.long_cache)
    if prices is None:
        return None
    return Rates(*(next(rate for size, rate in price if request.tokens > size) for price in prices))


@cache
def price_list_version() -> str:
    """Return a value that changes when the price library is upgraded, without importing it."""
    spec = find_spec("genai_prices")
    return str(os.stat(spec.origin).st_mtime_ns) if spec and spec.origin else ""  # noqa: PTH116


@cache
def _prices(model: str, day: int, is_fast: bool, is_long_cache: bool) -> tuple[_Price, ...] | None:
    from genai_prices import Usage, calc_price  # The import takes a third of a second, so cached results avoid it.

    try:
        price = calc_price(
            Usage(),
            model,
            provider_id="anthropic",
            genai_request_timestamp=datetime.fromtimestamp(day * _DAY, UTC) if day else None,
            price_context={"speed": "fast"} if is_fast else None,
        ).model_price
    except LookupError:
        return None
    write = (price.cache_write_1h_mtok if is_long_cache else None) or price.cache_write_mtok
    return tuple(map(_tiers, (price.input_mtok, price.output_mtok, write, price.cache_read_mtok)))


def _tiers(price: Any) -> _Price:
    tiers = [(tier.start, tier.price) for tier in reversed(getattr(price, "tiers", ()))]
    return tuple((size, float(rate or 0) / 1e6) for size, rate in (*tiers, (-1, getattr(price, "base", price))))
