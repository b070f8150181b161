"""Exports a session as JSON, Markdown, HTML or a skeleton transcript without text."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from .. import words
from ..check.checked_session import CheckedSession
from ..errors import TipwatchError
from ..reader.source import open_transcript
from ..redact.skeleton import skeleton_of
from ..redact.text import escape_markdown
from ..rules.registry import RULES
from .contract import Json
from .drawing import branch_drawing, context_chart
from .snapshot import take_snapshot

SUFFIXES = {"json": ".json", "md": ".md", "html": ".html", "skeleton": ".jsonl"}


def export(checked: CheckedSession, form: str, *, with_text: bool = False) -> Iterator[bytes]:
    if form == "skeleton":
        if with_text:
            raise TipwatchError("a skeleton never contains text; leave out --with-text, or pick another format")
        with open_transcript(checked.health.path) as file:
            yield from skeleton_of(file)
        return
    snapshot = take_snapshot(checked, with_text=with_text)
    if form == "json":
        yield orjson.dumps(snapshot, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    else:
        yield _render(snapshot, form).encode()


@cache
def _template(form: str) -> Template:
    """Load the template for an export format. The engine escapes every value, so that templates do not have to."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=form == "html",
        finalize=_format_value if form == "html" else lambda value: escape_markdown(_format_value(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"tokens": words.tokens, "span": words.duration, "count": words.count, "when": _format_time}
    return environment.get_template(f"snapshot.{form}.jinja")


def _render(snapshot: Json, form: str) -> str:
    context = snapshot["context"]
    timelines = {"Context over time": context, "The end, up close": context["close_up"]}
    charts = {
        title: context_chart(timeline, context["compacts_at"]) for title, timeline in timelines.items() if timeline
    }
    extras = {
        "expected": {rule.id: rule.expected for rule in RULES.values()},
        "charts": charts,
        "drawing": branch_drawing(snapshot["chain"]),
    }
    return _template(form).render(snapshot | extras)


def _format_value(value: Any) -> Any:
    if value is None:
        return "not recorded"
    return f"{value:,}" if type(value) is int else value


def _format_time(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment):%d %b %H:%M}".lstrip("0") if moment else ""
