"""Compares a session with another session, or with the range of the user's own sessions.

The measures vary too much in healthy sessions to be used for warnings.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from ..model.index import between
from ..model.label import SessionLabel
from ..model.model_names import canonical_name
from ..model.session import Session
from ..model.setup import current_setup
from ..resume.clients import parse_version
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Outcome

# Each measure's name and format string.
MEASURES = {
    "thinking depth": "{:,.0f}",
    "reads per edit": "{:.1f}",
    "edits to unread files": "{:.0%}",
    "interrupts per 100 calls": "{:.1f}",
    "tool errors": "{:.0%}",
    "cache hit rate": "{:.0%}",
}
MIN_SAMPLE = 5
_MIN_REQUESTS = 10
_MAX_SESSIONS = 200
_MAX_STAGES = 8
Values = dict[str, float | None]  # None if not recorded, or if there is nothing to measure.


class SessionProfile(NamedTuple):
    path: Path
    label: SessionLabel
    model: str
    requests: int
    setup: dict[str, str | None]
    values: Values
    course: list[Values]


class BaselineRange(NamedTuple):
    sample: int
    low: float  # The 5th percentile.
    middle: float
    high: float  # The 95th percentile.
    place: float | None  # The fraction of the sample that is below this session's value.


class Comparison(NamedTuple):
    subject: SessionProfile
    other: SessionProfile | None
    sessions: int  # The number of sessions in the baseline.
    ranges: dict[str, BaselineRange]
    by_version: dict[str, tuple[int, Values]]


def format_measure(measure: str, value: float | None) -> str:
    return "not recorded" if value is None else MEASURES[measure].format(value)


def compare(subject: Session, other: Session | None, candidates: Iterable[Session]) -> Comparison:
    own = profile(subject)
    others = (each for each in candidates if each.path.resolve() != subject.path.resolve() and not each.is_subagent)
    baseline = [
        found
        for found in map(profile, islice(others, _MAX_SESSIONS))
        if found.requests >= _MIN_REQUESTS and canonical_name(found.model) == canonical_name(own.model)
    ]
    samples = {name: _recorded_values(baseline, name) for name in MEASURES}
    ranges = {name: _range(sample, own.values[name]) for name, sample in samples.items() if sample}
    versions: dict[str, list[SessionProfile]] = defaultdict(list)
    for found in sorted([*baseline, own], key=lambda each: parse_version(each.label.version) or (0, 0, 0)):
        versions[found.label.version].append(found)
    medians = {version: (len(group), _medians(group)) for version, group in versions.items()}
    return Comparison(own, profile(other) if other else None, len(baseline), ranges, medians)


def profile(session: Session) -> SessionProfile:
    requests = session.requests()
    end = len(session.index)
    model = Counter(request.model for request in requests).most_common(1)[0][0] if requests else ""
    stages = min(_MAX_STAGES, len(requests) // 5)
    boundaries = [0, *(requests[len(requests) * stage // stages].row for stage in range(1, stages)), end]
    unread = _edits_to_unread_files(session)
    course = [_measure(session, first, last - 1, unread) for first, last in pairwise(boundaries)] if stages > 1 else []
    return SessionProfile(
        session.path,
        session.label,
        model,
        len(requests),
        current_setup(session, requests),
        _measure(session, 0, end, unread),
        course,
    )


def _edits_to_unread_files(session: Session) -> set[int]:
    seen = set()
    unread = set()
    for call in session.index.calls:
        if call.effect == Effect.EDIT and call.target not in seen:
            unread.add(call.id)
        elif call.effect in (Effect.READ, Effect.WRITE):
            seen.add(call.target)
    return unread


def _measure(session: Session, first: int, last: int, unread: set[int]) -> Values:
    depth = session.tree.depth
    requests = [request for request in session.index.requests.between(first, last) if depth[request.row]]
    calls = [call for call in between(session.index.calls, first, last) if depth[call.row]]
    effects = Counter(call.effect for call in calls)
    edits = effects[Effect.EDIT] + effects[Effect.WRITE]
    thinking_sizes = [request.thinking for request in requests if request.thinking]
    interrupts = sum(first <= row <= last for row in session.index.rows_flagged(Flag.INTERRUPT))
    errors = sum(call.outcome & (Outcome.FAILED | Outcome.DENIED) == Outcome.FAILED for call in calls)
    cached = any(request.cache_read or request.cache_write for request in requests)
    values = (
        median(thinking_sizes) if thinking_sizes else None,
        effects[Effect.READ] / edits if edits else None,
        sum(call.id in unread for call in calls) / edits if edits else None,
        100 * interrupts / len(calls) if calls else None,
        errors / len(calls) if calls else None,
        sum(r.cache_read for r in requests) / sum(r.tokens for r in requests) if cached else None,
    )
    return dict(zip(MEASURES, values, strict=True))


def _recorded_values(profiles: list[SessionProfile], name: str) -> list[float]:
    return [value for found in profiles if (value := found.values[name]) is not None]


def _medians(profiles: list[SessionProfile]) -> Values:
    samples = {name: _recorded_values(profiles, name) for name in MEASURES}
    return {name: median(sample) if sample else None for name, sample in samples.items()}


def _range(sample: list[float], value: float | None) -> BaselineRange:
    percentiles = quantiles(sample, n=20, method="inclusive") if len(sample) > 1 else sample
    place = None
    if value is not None and len(sample) >= MIN_SAMPLE:
        below = sum(other < value for other in sample)
        place = (below + sample.count(value) / 2) / len(sample)
    return BaselineRange(len(sample), percentiles[0], median(sample), percentiles[-1], place)
