"""Defines an amount of usage, and the causes among which all usage is divided."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import Struct

Cause = Literal[
    "cache-expired", "cache-missed", "lost-branch", "compaction", "subagents", "runaway", "setup", "conversation"
]
CAUSE_NAMES: dict[Cause, str] = {
    "cache-expired": "cache rewrites after pauses",
    "cache-missed": "misses of a warm cache",
    "lost-branch": "requests on a lost branch",
    "compaction": "compactions",
    "subagents": "subagents",
    "runaway": "runaway loops",
    "setup": "the system prompt, tools and memory files",
    "conversation": "the conversation itself",
}
AVOIDABLE: tuple[Cause, ...] = ("cache-expired", "cache-missed", "lost-branch", "runaway")
SLOT_SECONDS = 900  # Charges are summed by the quarter of an hour, on which the days of every time zone begin.


class Amount(Struct, array_like=True, gc=False):
    requests: int = 0
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    usd: float = 0.0  # The list price of the tokens that have one.
    unpriced: int = 0  # The tokens of models that have no known price.

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_write + self.cache_read

    @property
    def is_priced(self) -> bool:
        return not self.unpriced or self.unpriced < self.tokens

    @property
    def weighted_tokens(self) -> float:
        """The tokens, weighted by Anthropic's usual price ratios. This stands in for an unknown price."""
        return self.input + 5 * self.output + 1.25 * self.cache_write + 0.1 * self.cache_read

    @classmethod
    def sum_of(cls, parts: Sequence["Amount"]) -> Self:
        requests = input_ = output = written = read = unpriced = 0
        usd = 0.0
        for part in parts:
            requests += part.requests
            input_ += part.input
            output += part.output
            written += part.cache_write
            read += part.cache_read
            usd += part.usd
            unpriced += part.unpriced
        return cls(requests, input_, output, written, read, usd, unpriced)


class Charge(Amount):
    """An amount that one transcript spent at one time, on one model, for one cause."""

    time: float = 0.0
    model: str = ""
    cause: Cause = "conversation"
    line: int = 0
