"""Summarizes a period's usage: the total, a breakdown, the causes, and one sentence that gives the conclusion."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from .. import words
from ..model.model_names import display_name
from .charge import AVOIDABLE, CAUSE_NAMES, Amount, Charge
from .collect import Spending
from .limits import WINDOW_SECONDS, Limit

Grouping = Literal["session", "project", "day", "model"]
Key = TypeVar("Key", bound=Hashable)

_MOST = 0.5
_MIN_SHARE_MENTIONED = 0.03
_MAX_UNPRICED_SHARE = 0.02  # With more tokens than this that have no price, shares by price would mislead.


class Place(NamedTuple):
    """Where the largest part of an amount was spent."""

    path: Path
    line: int
    session_id: str
    name: str


class UsageRow(NamedTuple):
    key: str
    name: str
    amount: Amount
    share: float
    place: Place


class UsageReport:
    def __init__(self, spending: list[Spending], since: float) -> None:
        self.since = since
        self._charges = [(spent, charge) for spent in spending for charge in spent.charges]
        self.total = Amount()
        for _, charge in self._charges:
            self.total.add(charge)
        self.is_by_price = self.total.unpriced <= self.total.tokens * _MAX_UNPRICED_SHARE
        self.causes = [
            row._replace(key=cause, name=CAUSE_NAMES[cause])
            for cause, row in self._grouped(lambda _, charge: charge.cause).items()
        ]

    @property
    def unpriced_models(self) -> list[str]:
        return sorted({charge.model for _, charge in self._charges if charge.unpriced})

    def rows(self, by: Grouping) -> list[UsageRow]:
        """Return the usage of each session, project, day or model: days in order, and the others largest first."""
        match by:
            case "session":
                sessions = self._grouped(lambda spent, _: spent.session).values()
                return [row._replace(key=row.place.session_id, name=row.place.name) for row in sessions]
            case "project":
                return _named(self._grouped(lambda spent, _: spent.label.project), str)
            case "model":
                return _named(self._grouped(lambda _, charge: charge.model), display_name)
            case "day":
                day_of = cache(lambda when: time.strftime("%Y-%m-%d", time.localtime(when)))
                return sorted(_named(self._grouped(lambda _, charge: day_of(charge.time)), str))

    def over_time(self, end: float, slots: int) -> list[tuple[float, float]]:
        """Divide the period into equal slots, and return the weight of all usage and of the avoidable part in each."""
        weights = [[0.0, 0.0] for _ in range(slots)]
        for _, charge in self._charges:
            slot = min(max(int((charge.time - self.since) / max(end - self.since, 1) * slots), 0), slots - 1)
            weights[slot][0] += self.weight(charge)
            weights[slot][1] += self.weight(charge) * (charge.cause in AVOIDABLE)
        return [(whole, avoidable) for whole, avoidable in weights]

    def weight(self, amount: Amount) -> float:
        return amount.usd if self.is_by_price else amount.weighted_tokens

    def conclusion(self, period: str) -> str:
        """Return one sentence on where the usage went. `period` is a phrase such as "this window"."""
        if not self.causes:
            return f"No usage is recorded for {period}."
        largest = self.causes[0]
        subject = (
            f"Most of {period}" if largest.share > _MOST else f"The largest part of {period}, {largest.share:.0%},"
        )
        sessions = self._grouped(lambda spent, charge: spent.session if charge.cause == largest.key else None)
        top = next(row for session, row in sessions.items() if session)
        has_others = len({spent.session for spent, _ in self._charges}) > 1
        where = " in one session" if has_others and top.share > max(_MOST, largest.share * 0.8) else ""
        wasted = [row for row in self.causes[1:] if row.key in AVOIDABLE and row.share >= _MIN_SHARE_MENTIONED]
        remarks = " and ".join(f"{row.share:.0%} {'was ' * (row is wasted[0])}{row.name}" for row in wasted[:2])
        if not remarks and largest.key not in AVOIDABLE:
            remarks = "little was avoidable"
        return f"{subject} went to {largest.name}{where}{'; ' * bool(remarks)}{remarks}."

    @property
    def caveats(self) -> str:
        notes = ["Dollars are API list prices, not what a subscription costs."]
        if models := self.unpriced_models:
            names = words.one_line(", ".join(models), 100)
            notes.append(f"The total is partial: no price is known for {names}.")
        if not self.is_by_price:
            notes.append("Shares are by tokens, weighted as prices usually are.")
        return " ".join([*notes, "Use on other machines and in the apps is not seen."])

    def _grouped(self, key_of: Callable[[Spending, Charge], Key]) -> dict[Key, UsageRow]:
        groups: dict[Key, list[tuple[Spending, Charge]]] = defaultdict(list)
        for pair in self._charges:
            groups[key_of(*pair)].append(pair)
        rows = {key: self._row(members) for key, members in groups.items()}
        return dict(sorted(rows.items(), key=lambda item: (-item[1].share, -item[1].amount.tokens, item[1].place)))

    def _row(self, members: list[tuple[Spending, Charge]]) -> UsageRow:
        amount = Amount()
        for _, charge in members:
            amount.add(charge)
        spent, largest = max(members, key=lambda pair: self.weight(pair[1]))
        name = f"{spent.label.project} · {spent.label.title}"
        place = Place(spent.path, largest.line, words.sanitize(spent.session.stem), name)
        return UsageRow("", "", amount, self.weight(amount) / (self.weight(self.total) or 1), place)


def window_start(limits: Sequence[Limit], now: float) -> float:
    """Return when the current five-hour window began or, if that was not reported, the time five hours ago."""
    return next((limit.started for limit in limits if limit.name == "five_hour"), now - WINDOW_SECONDS["five_hour"])


def dollars(amount: Amount) -> str:
    """Format an amount's list price. A plus sign marks one that leaves out a model with no known price."""
    return f"${amount.usd:,.2f}{'+' * bool(amount.unpriced)}" if amount.is_priced else "no price"


def _named(rows: dict[str, UsageRow], name_of: Callable[[str], str]) -> list[UsageRow]:
    return [row._replace(key=key, name=words.one_line(name_of(key))) for key, row in rows.items()]
