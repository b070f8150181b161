"""Stores a session's API requests in file order, as columns, which take a tenth of the memory of objects."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, count, pairwise
from typing import overload

from msgspec import Struct

from ..reader.columns import Ints, column
from ..transcript.entry import Request

_MIN_CONSTANT_REQUESTS = 3
_Strings = tuple[str, str, str, str, str]  # A request's model, requested model, effort, cache miss reason and speed.


class Requests(Struct, dict=True):
    row: Ints = column("I")
    tokens: Ints = column("Q")
    cache_read: Ints = column("Q")
    cache_write: Ints = column("Q")
    output: Ints = column("Q")
    long_cache: Ints = column("I")
    thinking: Ints = column("Q")
    wording: Ints = column("I")  # A position in `wordings`.
    wordings: list[_Strings] = []

    def __len__(self) -> int:
        return len(self.row)

    @overload
    def __getitem__(self, position: int) -> Request: ...
    @overload
    def __getitem__(self, position: slice) -> list[Request]: ...
    def __getitem__(self, position: int | slice) -> Request | list[Request]:
        if isinstance(position, slice):
            return list(map(self._request, *(values[position] for values in self._columns)))
        return self._request(*[values[position] for values in self._columns])

    def __iter__(self) -> Iterator[Request]:
        return map(self._request, *self._columns)

    @property
    def is_constant(self) -> bool:
        """Whether every request reports the same usage. A real context grows, so that is a gateway's placeholder."""
        if len(self) < _MIN_CONSTANT_REQUESTS or self.tokens[0] != self.tokens[-1]:
            return False
        return all(values.count(values[0]) == len(self) for values in (self.tokens, self.cache_read))

    def first_from(self, row: int) -> int:
        """Return the position of the first request at or after a row. That request may not exist yet."""
        return bisect_left(self.row, row)

    def between(self, first: int, last: int) -> list[Request]:
        """Return the requests from row `first` to row `last`, inclusive."""
        return self[self.first_from(first) : bisect_right(self.row, last)]

    def count_between(self, first: int, last: int) -> int:
        return bisect_right(self.row, last) - self.first_from(first)

    def only(self, mask: Sequence[object]) -> "Requests":
        """Return a copy that contains only the requests whose value in `mask` is true."""
        kept = Requests(wordings=self.wordings)
        for source, target in zip(self._columns, kept._columns, strict=True):
            target.extend(compress(source, mask))
        return kept

    def discontinuities(self, after: int = 0) -> list[int]:
        """Return the positions of the few requests that do not simply extend the previous one.

        Such a request misses the prompt cache, has a smaller context, or uses a different model or effort.
        """
        sizes, wordings = pairwise(self.tokens[after:]), pairwise(self.wording[after:])
        return [
            position
            for position, cached, (before, now), (old, new) in zip(
                count(after + 1), self.cache_read[after + 1 :], sizes, wordings
            )
            if cached * 2 < before or now < before or (old != new and self._changes_setup(position))
        ]

    def extend(self, requests: list[Request]) -> None:
        self.row.fromlist([request.row for request in requests])
        self.tokens.fromlist([request.tokens for request in requests])
        self.cache_read.fromlist([request.cache_read for request in requests])
        self.cache_write.fromlist([request.cache_write for request in requests])
        self.output.fromlist([request.output for request in requests])
        self.long_cache.fromlist([request.long_cache for request in requests])
        self.thinking.fromlist([request.thinking for request in requests])
        self.wording.extend(map(self._position_of_wording, requests))

    def merge(self, position: int, later: Request) -> None:
        """Update a stored request with a later transcript line of the same reply."""
        request = self[position]
        request.merge(later)
        self.tokens[position] = request.tokens
        self.cache_read[position] = request.cache_read
        self.cache_write[position] = request.cache_write
        self.output[position] = request.output
        self.long_cache[position] = request.long_cache
        self.thinking[position] = request.thinking
        self.wording[position] = self._position_of_wording(request)

    def _position_of_wording(self, request: Request) -> int:
        strings = (request.model, request.asked_model, request.effort, request.miss_reason, request.speed)
        position = self._positions_of_wordings.setdefault(strings, len(self.wordings))
        if position == len(self.wordings):
            self.wordings.append(strings)
        return position

    def _changes_setup(self, position: int) -> bool:
        before, after = self[position - 1 : position + 1]
        return (before.model, before.effort) != (after.model, after.effort)

    @cached_property
    def _columns(self) -> tuple[Ints, ...]:
        counts = (self.tokens, self.cache_read, self.cache_write, self.output, self.long_cache, self.thinking)
        return (self.row, *counts, self.wording)

    @cached_property
    def _positions_of_wordings(self) -> dict[_Strings, int]:
        return {strings: position for position, strings in enumerate(self.wordings)}

    def _request(
        self, row: int, tokens: int, read: int, written: int, output: int, long: int, thinking: int, wording: int
    ) -> Request:
        model, asked, effort, reason, speed = self.wordings[wording]
        return Request(0, model, tokens, read, written, output, bool(long), thinking, asked, effort, reason, speed, row)
