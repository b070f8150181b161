"""Exports a session as JSON, Markdown, HTML or a skeleton transcript without text."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from .. import words
from ..check.checked_session import CheckedSession
from ..errors import TipwatchError
from ..reader.source import open_transcript
from ..redact.skeleton import skeleton_of
from ..redact.text import escape_markdown
from ..rules.registry import RULES
from .drawing import context_chart
from .schema import Json
from .snapshot import take_snapshot

_CALM = {"ok": "Nothing needs attention."}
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
        finalize=_format_value if form == "html" else _format_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"tokens": words.tokens, "span": words.duration, "count": words.count, "when": _format_time}
    environment.filters |= {"dated": partial(_format_time, form="%d %b %Y %H:%M"), "cost": _format_cost}
    return environment.get_template(f"snapshot.{form}.jinja")


def _render(snapshot: Json, form: str) -> str:
    context = snapshot["context"]
    timelines = {"The context around the fault": context["close_up"], "The context, request by request": context}
    charts = {
        title: context_chart(timeline, context["compacts_at"]) for title, timeline in timelines.items() if timeline
    }
    extras = {
        "expected": {rule.id: rule.expected for rule in RULES.values()},
        "charts": charts,
        "calm": _CALM.get(snapshot["verdict"], "The session could not be fully checked."),
        "costs": list(_costs(snapshot)),
        "remedies": _remedies(snapshot),
        "findings": [finding for finding in snapshot["findings"] if not finding["needs_no_action"]],
    }
    return _template(form).render(snapshot | extras)


def _costs(snapshot: Json) -> Iterator[str]:
    continuity, usage = snapshot["continuity"], snapshot["usage"]
    if turns := continuity["turns_lost"]:
        files = words.count(continuity["files_changed_in_lost_turns"], "file")
        yield f"In all, the model can no longer see {words.count(turns, 'turn')}, which changed {files}."
    if at_risk := snapshot["resume"]["turns_left_out"]:
        yield f"The next resume would leave out {words.count(at_risk, 'turn')}."
    if continuity["seconds_unsound"]:
        lasted = words.duration(continuity["seconds_unsound"])
        yield f"The fault lasted {lasted}." if continuity["sound"] else f"The session went on for {lasted} after it."
    if repeats := continuity["actions_repeated"]:
        yield f"{words.count(repeats, 'finished action was', 'finished actions were')} repeated."
    if not usage["causes"]:
        yield "No usage is recorded."
        return
    wasted = [cause for cause in usage["causes"] if cause["avoidable"]]
    yield from (f"{cause['name'].capitalize()}: {_format_cost(cause)}." for cause in wasted[:2])
    yield f"The whole session: {_format_cost(usage['total'])} at API list prices."


def _remedies(snapshot: Json) -> list[str]:
    remedies = list(dict.fromkeys(filter(None, (each["remedy"] for each in snapshot["conclusions"]))))
    if remedies:
        return remedies
    is_safe = snapshot["verdict"] == "ok" and snapshot["resume"]["outlook"] == "safe"
    return [f"{'Nothing. ' * is_safe}{snapshot['resume']['message']}"]


def _format_markdown(value: Any) -> str:
    """Escape a value, unless the template has marked it as one of tipwatch's own sentences."""
    return value if isinstance(value, Markup) else escape_markdown(_format_value(value))


def _format_value(value: Any) -> Any:
    if value is None:
        return "not recorded"
    return f"{value:,}" if type(value) is int else value


def _format_time(moment: str | None, form: str = "%d %b %H:%M") -> str:
    return datetime.fromisoformat(moment).strftime(form).lstrip("0") if moment else ""


def _format_cost(amount: Json) -> str:
    tokens = words.tokens(sum(amount[name] for name in ("input", "output", "cache_write", "cache_read")))
    price = "" if amount["usd"] is None else f", ${amount['usd']:,.2f}{'+' * amount['partial']}"
    return f"{tokens} tokens{price}"
