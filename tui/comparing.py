"""A comparison as tables of text, for both the command and the screen."""

from collections.abc import Iterator

from tipwatch.core import words
from tipwatch.core.views.comparison import (
    MEASURES,
    MIN_SAMPLE,
    BaselineRange,
    Comparison,
    SessionProfile,
    format_measure,
)

from .glyphs import BARS

Section = tuple[str, list[str], list[list[str]]]  # heading, column names and rows
_TRACK = 16
_VERSIONS = 5


def sections(comparison: Comparison) -> Iterator[Section]:
    profiles = [comparison.subject, *filter(None, [comparison.other])]
    names = ["A", "B"] if comparison.other else ["This session"]
    yield "Sessions", [], [[name, _named(profile)] for name, profile in zip(names, profiles, strict=True)]
    model = words.one_line(comparison.subject.model) or "this model"
    rows = [
        [
            measure,
            *(format_measure(measure, p.values[measure]) for p in profiles),
            *_against(measure, comparison.ranges.get(measure)),
        ]
        for measure in MEASURES
    ]
    heading = f"Against your {words.count(comparison.sessions, 'other session')} on {model}"
    yield heading, ["", *names, "Place among them", "Your usual range"], rows
    yield (
        "From start to end",
        ["", *names],
        [[measure, *(_course(measure, p) for p in profiles)] for measure in MEASURES],
    )
    versions = dict(list(comparison.by_version.items())[-_VERSIONS:])
    header = [
        "",
        *(f"{words.one_line(version, 12) or 'unknown'} (n={count})" for version, (count, _) in versions.items()),
    ]
    yield (
        "By client version (medians)",
        header,
        [[m, *(format_measure(m, values[m]) for _, values in versions.values())] for m in MEASURES],
    )
    yield (
        "Setup",
        ["", *names] if comparison.other else [],
        [[part, *_setup(part, profiles)] for part in comparison.subject.setup],
    )


def _named(profile: SessionProfile) -> str:
    return f"{profile.label.project} · {profile.label.title} ({words.count(profile.requests, 'request')})"


def _against(measure: str, usual: BaselineRange | None) -> list[str]:
    if usual is None or usual.sample < MIN_SAMPLE:
        return ["", f"too few sessions (n={usual.sample if usual else 0})"]
    spread = f"{format_measure(measure, usual.low)} to {format_measure(measure, usual.high)} (n={usual.sample})"
    if usual.place is None:
        return ["", spread]
    at = round(usual.place * _TRACK)
    return [f"{'─' * at}●{'─' * (_TRACK - at)}", spread]


def _course(measure: str, profile: SessionProfile) -> str:
    values = [stage[measure] for stage in profile.course]
    if not (known := [value for value in values if value is not None]):
        return "not recorded" if values else "too short"
    top = max(known) or 1
    bars = "".join(" " if value is None else BARS[round(value / top * (len(BARS) - 3))] for value in values)
    return f"{bars}  {format_measure(measure, known[0])} → {format_measure(measure, known[-1])}"


def _setup(part: str, profiles: list[SessionProfile]) -> list[str]:
    """For a list of betas or tools, how many there are, and those that the other session lacks."""
    values = [profile.setup[part] for profile in profiles]
    if part not in ("betas", "tools"):
        return [words.one_line(value or "not recorded", 40) for value in values]
    common = set.intersection(*(set(value.split()) for value in values if value)) if any(values) else set()
    own = [[name for name in (value or "").split() if name not in common] for value in values]
    return [
        words.one_line(f"{len(value.split())}" + (f", with {' '.join(extra)}" if extra else ""), 50)
        if value
        else "not recorded"
        for value, extra in zip(values, own, strict=True)
    ]
