"""Compares a session with another session, or with the range of the user's own sessions.

The measures vary too much in healthy sessions to be used for warnings, so a difference is called real only if it lies
well outside the user's own range.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from itertools import islice, pairwise
from math import inf
from pathlib import Path
from statistics import median, quantiles
from typing import Literal, NamedTuple

from .. import words
from ..model.index import between
from ..model.label import SessionLabel
from ..model.model_names import canonical_name, display_name
from ..model.session import Session
from ..model.setup import current_setup
from ..resume.clients import parse_version
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Outcome, key_of
from ..transcript.file_names import is_on_windows, normalize_path


class Measure(NamedTuple):
    form: str
    is_worse_when_higher: bool = False
    least_difference: float = 0.0  # A smaller difference from the usual range is too small to matter.


MEASURES = {
    "thinking depth": Measure("{:,.0f}"),
    # These two depend far less on the task than the median does.
    "thinking on easy steps": Measure("{:,.0f}"),
    "thinking per output token": Measure("{:.1f}"),
    "reads per edit": Measure("{:.1f}", least_difference=0.3),
    "edits to unread files": Measure("{:.0%}", True, 0.25),
    "interrupts per 100 calls": Measure("{:.1f}", True, 5),
    "tool errors": Measure("{:.0%}", True, 0.08),
    "cache hit rate": Measure("{:.0%}", least_difference=0.1),
}
MIN_SAMPLE = 5
_MARGIN = 0.25  # How far beyond the usual range an unusual value lies, as a share of that range's nearer end.
_MIN_EVENTS = 5  # The thoughts or edits that a measure needs before it is judged.
_MIN_SESSIONS_ON_VERSION = 3
_MAX_THINKING_PER_TOKEN = 20  # Above this, the output count is the placeholder that old clients record.
_MIN_REQUESTS = 10
_MAX_SESSIONS = 200
_MAX_STAGES = 8
Judgement = Literal["usual", "unusual", "too little data"]
Values = dict[str, float | None]  # None if not recorded, or if there is nothing to measure.


class SessionProfile(NamedTuple):
    path: Path
    label: SessionLabel
    model: str
    requests: int
    setup: dict[str, str | None]
    values: Values
    course: list[Values]
    scarce: frozenset[str] = frozenset()  # The measures that rest on too few events to be judged.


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
    verdict: Judgement
    unusual: list[str]  # The measures in which the session is worse than usual.
    conclusion: str


def format_measure(measure: str, value: float | None) -> str:
    return "not recorded" if value is None else MEASURES[measure].form.format(value)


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
    for found in sorted([*baseline, own], key=_release):
        versions[found.label.version].append(found)
    medians = {version: (len(group), _medians(group)) for version, group in versions.items()}
    return Comparison(own, profile(other) if other else None, len(baseline), ranges, medians, *_judge(own, baseline))


def _judge(own: SessionProfile, baseline: list[SessionProfile]) -> tuple[Judgement, list[str], str]:
    model = display_name(own.model) or "this model"
    if own.requests < _MIN_REQUESTS:
        return "too little data", [], f"Too little data: this session has only {words.count(own.requests, 'request')}."
    if len(baseline) < MIN_SAMPLE:
        others = words.count(len(baseline), "other session")
        return "too little data", [], f"Too little data: you have {others} on {model}, and {MIN_SAMPLE} are needed."
    version = _release(own)
    earlier = [each for each in baseline if _release(each) < version]
    same = [each for each in baseline if _release(each) == version]
    # If an update made every session worse, they must not hide each other by widening the usual range.
    shifted = [name for name in _worse_measures(own, earlier) if _has_shifted(name, same, earlier)]
    unusual = shifted or _worse_measures(own, baseline)
    if not unusual:
        others = words.count(len(baseline), "other session")
        return "usual", [], f"Nothing unusual: no measure is clearly worse than in your {others} on {model}."
    name = unusual[0]
    usual = _range(_recorded_values(earlier if shifted else baseline, name), None)
    finding = (
        f"Worse than usual: {name} is {format_measure(name, own.values[name])}, against your usual "
        f"{format_measure(name, usual.low)} to {format_measure(name, usual.high)}"
    )
    release = words.one_line(own.label.version, 12)
    if shifted:
        cause = f"the update is a likely cause, as your {len(same)} other sessions on {release} show the same"
    elif len(same) >= _MIN_SESSIONS_ON_VERSION:
        cause = f"the update is not a likely cause, as your other sessions on {release} are as usual"
    else:
        cause = f"there are too few sessions on {release or 'its version'} to tell whether an update caused it"
    also = f" Also unusual: {', '.join(unusual[1:])}." * (len(unusual) > 1)
    return "unusual", unusual, f"{finding}; {cause}.{also}"


def _release(profile: SessionProfile) -> tuple[int, int, int]:
    return parse_version(profile.label.version) or (0, 0, 0)


def _worse_measures(own: SessionProfile, baseline: list[SessionProfile]) -> list[str]:
    judged = (name for name in MEASURES if name not in own.scarce)
    return [name for name in judged if _is_worse(name, own.values[name], _recorded_values(baseline, name))]


def _has_shifted(name: str, same: list[SessionProfile], earlier: list[SessionProfile]) -> bool:
    values = _recorded_values(same, name)
    return len(values) >= _MIN_SESSIONS_ON_VERSION and _is_worse(name, median(values), _recorded_values(earlier, name))


def _is_worse(name: str, value: float | None, sample: list[float]) -> bool:
    if value is None or len(sample) < MIN_SAMPLE:
        return False
    measure, usual = MEASURES[name], _range(sample, None)
    beyond, edge = (value - usual.high, usual.high) if measure.is_worse_when_higher else (usual.low - value, usual.low)
    return beyond > max(edge * _MARGIN, measure.least_difference)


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
        _scarce_measures(session),
    )


def _scarce_measures(session: Session) -> frozenset[str]:
    counts = {
        "thinking": sum(map(bool, session.index.requests.thinking)),
        "edit": sum(call.effect in Effect.FILE_CHANGES for call in session.index.calls),
    }
    return frozenset(
        name for name in MEASURES for word, count in counts.items() if word in name and count < _MIN_EVENTS
    )


def _edits_to_unread_files(session: Session) -> set[int]:
    seen = set()
    unread = set()
    attached = deque(session.index.rows_flagged(Flag.ATTACHES_FILE))
    for call in session.index.calls:
        while attached and attached[0] < call.row:
            path = session.content(attached.popleft()).attached_file
            seen.add(key_of(normalize_path(path) if is_on_windows(path) else path))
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
    per_token = median([each.thinking / max(each.output, 1) for each in requests if each.thinking] or [inf])
    attached = sum(first <= row <= last for row in session.index.rows_flagged(Flag.ATTACHES_FILE))
    values = (
        median(thinking_sizes) if thinking_sizes else None,
        sorted(thinking_sizes)[len(thinking_sizes) // 4] if thinking_sizes else None,
        per_token if per_token < _MAX_THINKING_PER_TOKEN else None,
        (effects[Effect.READ] + attached) / edits if edits else None,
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
