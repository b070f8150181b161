"""Summarizes a period's usage: the total, a breakdown, the causes, and one sentence that gives the conclusion."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from .. import words
from ..model.model_names import display_name
from .charge import AVOIDABLE, CAUSE_NAMES, Amount, Cause, Charge
from .collect import Spending
from .limits import WINDOW_SECONDS, Limit

Grouping = Literal["session", "project", "day", "model"]
Key = TypeVar("Key", bound=str | Path)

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
        self._spending = spending
        self._charges = [charge for spent in spending for charge in spent.charges]
        self.total = Amount.sum_of(self._charges)
        self.is_by_price = self.total.unpriced <= self.total.tokens * _MAX_UNPRICED_SHARE
        self.weight: Callable[[Amount], float] = attrgetter("usd" if self.is_by_price else "weighted_tokens")
        by_cause: dict[Cause, UsageRow] = self._by_charge(attrgetter("cause"))
        self.causes = [row._replace(key=cause, name=CAUSE_NAMES[cause]) for cause, row in by_cause.items()]

    @property
    def unpriced_models(self) -> list[str]:
        return sorted({charge.model for charge in self._charges if charge.unpriced}) if self.total.unpriced else []

    def rows(self, by: Grouping) -> list[UsageRow]:
        """Return the usage of each session, project, day or model: days in order, and the others largest first."""
        match by:
            case "session":
                sessions = self._by_transcript(attrgetter("session")).values()
                return [row._replace(key=row.place.session_id, name=row.place.name) for row in sessions]
            case "project":
                return _named(self._by_transcript(attrgetter("label.project")), str)
            case "model":
                return _named(self._by_charge(attrgetter("model")), display_name)
            case "day":
                day_of = cache(lambda when: time.strftime("%Y-%m-%d", time.localtime(when)))
                return sorted(_named(self._by_charge(lambda charge: day_of(charge.time)), str))

    def over_time(self, end: float, slots: int) -> list[tuple[float, float]]:
        """Divide the period into equal slots, and return the weight of all usage and of the avoidable part in each."""
        weights = [[0.0, 0.0] for _ in range(slots)]
        for charge in self._charges:
            slot = min(max(int((charge.time - self.since) / max(end - self.since, 1) * slots), 0), slots - 1)
            weights[slot][0] += self.weight(charge)
            weights[slot][1] += self.weight(charge) * (charge.cause in AVOIDABLE)
        return [(whole, avoidable) for whole, avoidable in weights]

    def conclusion(self, period: str) -> str:
        """Return one sentence on where the usage went. `period` is a phrase such as "this window"."""
        if not self.causes:
            return f"No usage is recorded for {period}."
        largest = self.causes[0]
        subject = (
            f"Most of {period}" if largest.share > _MOST else f"The largest part of {period}, {largest.share:.0%},"
        )
        by_session: dict[Path, float] = defaultdict(float)
        for spent in self._spending:
            by_session[spent.session] += sum(self.weight(each) for each in spent.charges if each.cause == largest.key)
        top_share = max(by_session.values()) / (self.weight(self.total) or 1)
        where = " in one session" if len(by_session) > 1 and top_share > max(_MOST, largest.share * 0.8) else ""
        wasted = [row for row in self.causes[1:] if row.key in AVOIDABLE and row.share >= _MIN_SHARE_MENTIONED]
        remarks = " and ".join(f"{row.share:.0%} {'was ' * (row is wasted[0])}{row.name}" for row in wasted[:2])
        if not remarks and largest.key not in AVOIDABLE:
            avoidable = sum(row.share for row in self.causes if row.key in AVOIDABLE)
            remarks = f"{f'{avoidable:.0%}' if avoidable >= _MIN_SHARE_MENTIONED else 'little'} was avoidable"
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

    def _by_transcript(self, key_of: Callable[[Spending], Key]) -> dict[Key, UsageRow]:
        groups: dict[Key, list[Spending]] = defaultdict(list)
        for spent in self._spending:
            groups[key_of(spent)].append(spent)
        return self._rows(groups)

    def _by_charge(self, key_of: Callable[[Charge], Key]) -> dict[Key, UsageRow]:
        groups: dict[Key, list[Spending]] = defaultdict(list)
        for spent in self._spending:
            own: dict[Key, list[Charge]] = defaultdict(list)
            for charge in spent.charges:
                own[key_of(charge)].append(charge)
            for key, charges in own.items():
                groups[key].append(Spending(spent.path, spent.session, spent.label, charges))
        return self._rows(groups)

    def _rows(self, groups: dict[Key, list[Spending]]) -> dict[Key, UsageRow]:
        rows = {key: self._row(members) for key, members in groups.items()}
        return dict(sorted(rows.items(), key=lambda item: (-item[1].share, -item[1].amount.tokens, item[1].place)))

    def _row(self, members: list[Spending]) -> UsageRow:
        amount = Amount.sum_of([charge for spent in members for charge in spent.charges])
        top = max(members, key=lambda spent: sum(map(self.weight, spent.charges)))
        name = f"{top.label.project} · {top.label.title}"
        place = Place(top.path, max(top.charges, key=self.weight).line, words.sanitize(top.session.stem), name)
        return UsageRow("", "", amount, self.weight(amount) / (self.weight(self.total) or 1), place)


def window_start(limits: Sequence[Limit], now: float) -> float:
    """Return when the current five-hour window began or, if that was not reported, the time five hours ago."""
    return next((limit.started for limit in limits if limit.name == "five_hour"), now - WINDOW_SECONDS["five_hour"])


def dollars(amount: Amount) -> str:
    """Format an amount's list price. A plus sign marks one that leaves out a model with no known price."""
    return f"${amount.usd:,.2f}{'+' * bool(amount.unpriced)}" if amount.is_priced else "no price"


def _named(rows: dict[str, UsageRow], name_of: Callable[[str], str]) -> list[UsageRow]:
    return [row._replace(key=key, name=words.one_line(name_of(key))) for key, row in rows.items()]
