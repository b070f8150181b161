"""Formats a comparison of sessions as text tables, for both `tipwatch compare` and the compare screen."""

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
_PERCENTILE_BAR_WIDTH = 16
_MAX_VERSIONS = 5


def sections(comparison: Comparison) -> Iterator[Section]:
    profiles = [comparison.subject, *filter(None, [comparison.other])]
    names = ["A", "B"] if comparison.other else ["This session"]
    yield "Sessions", [], [[name, _session_name(profile)] for name, profile in zip(names, profiles, strict=True)]
    model = words.one_line(comparison.subject.model) or "this model"
    rows = [
        [
            measure,
            *(format_measure(measure, p.values[measure]) for p in profiles),
            *_baseline_cells(measure, comparison.ranges.get(measure)),
        ]
        for measure in MEASURES
    ]
    heading = f"Against your {words.count(comparison.sessions, 'other session')} on {model}"
    yield heading, ["", *names, "Place among them", "Your usual range"], rows
    if any(profile.course for profile in profiles):
        trends = [[measure, *(_trend_cell(measure, p) for p in profiles)] for measure in MEASURES]
        yield "From start to end", ["", *names], trends
    versions = dict(list(comparison.by_version.items())[-_MAX_VERSIONS:])
    header = [
        "",
        *(f"{words.one_line(version, 12) or 'unknown'} (n={count})" for version, (count, _) in versions.items()),
    ]
    if len(versions) > 1:
        medians = [[m, *(format_measure(m, values[m]) for _, values in versions.values())] for m in MEASURES]
        yield "By Claude Code version (medians)", header, medians
    yield (
        "Setup",
        ["", *names] if comparison.other else [],
        [[part, *_setup_cells(part, profiles)] for part in comparison.subject.setup],
    )


def _session_name(profile: SessionProfile) -> str:
    return f"{profile.label.project} · {profile.label.title} ({words.count(profile.requests, 'request')})"


def _baseline_cells(measure: str, usual: BaselineRange | None) -> list[str]:
    if usual is None or usual.sample < MIN_SAMPLE:
        return ["", f"too few sessions (n={usual.sample if usual else 0})"]
    spread = f"{format_measure(measure, usual.low)} to {format_measure(measure, usual.high)} (n={usual.sample})"
    if usual.place is None:
        return ["", spread]
    at = round(usual.place * _PERCENTILE_BAR_WIDTH)
    return [f"{'─' * at}●{'─' * (_PERCENTILE_BAR_WIDTH - at)}", spread]


def _trend_cell(measure: str, profile: SessionProfile) -> str:
    values = [stage[measure] for stage in profile.course]
    if not (known := [value for value in values if value is not None]):
        return "not recorded" if values else "too short"
    top = max(known) or 1
    bars = "".join(" " if value is None else BARS[round(value / top * (len(BARS) - 3))] for value in values)
    return f"{bars}  {format_measure(measure, known[0])} → {format_measure(measure, known[-1])}"


def _setup_cells(part: str, profiles: list[SessionProfile]) -> list[str]:
    """Return a table cell per session for one setup item. Betas and tools show a count and the names not shared."""
    values = [profile.setup[part] for profile in profiles]
    if part not in ("betas", "tools"):
        return [words.one_line(value or "not recorded", 40) for value in values]
    recorded = [set(value.split()) for value in values if value]
    common = set.intersection(*recorded) if recorded else set()
    cells = []
    for value in values:
        if not value:
            cells.append("not recorded")
            continue
        names = value.split()
        text = str(len(names))
        if unshared := [name for name in names if name not in common]:
            text += f", with {' '.join(unshared)}"
        cells.append(words.one_line(text, 50))
    return cells
