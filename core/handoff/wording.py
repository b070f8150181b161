"""Formats the small parts that every section of the handoff uses."""

from collections.abc import Iterable

from ..model.replies import MAX_SCANNED_CHARS, ending_of, opening_of
from ..model.session import Session
from ..recovery.git_output import with_short_home
from ..recovery.outcomes import SideEffect
from ..redact.text import code_span, excerpt, masked, quotation

_MASKED_CHARS = 200_000  # This is far more than is quoted, and than a secret is long.


def line_of(session: Session, row: int) -> str:
    return f"line {session.index.line[row]:,}"


def latest(items: Iterable[str], limit: int = 10, indent: str = "") -> list[str]:
    """Return the last items of a list, after one that counts the others."""
    lines = list(items)
    return lines if len(lines) <= limit else [f"{indent}- … and {len(lines) - limit:,} earlier", *lines[-limit:]]


def format_paths(paths: list[str], limit: int = 4) -> str:
    more = f" and {len(paths) - limit:,} more" if len(paths) > limit else ""
    return ", ".join(code_span(excerpt(path, 100)) for path in paths[:limit]) + more


def place_of(effect: SideEffect, session: Session, branch: str = "") -> str:
    """Return where a side effect happened, as far as that is not the session's own folder and the given branch."""
    is_elsewhere = effect.folder and not f"{with_short_home(session.folder)}/".startswith(f"{effect.folder}/")
    folder = f" in {code_span(excerpt(effect.folder, 100))}" if is_elsewhere else ""
    is_named = effect.branch in ("", branch) or (effect.category == "Pushes" and effect.branch in effect.what)
    return folder if is_named else f"{folder} on {code_span(excerpt(effect.branch))}"


def format_command(what: str, limit: int) -> str:
    """Return a side effect's description, with the link that it starts with set apart from the command."""
    link, _, command = what.partition(" ")
    if link.startswith("https://") and command:
        return f"{code_span(excerpt(command, limit))}, for {code_span(excerpt(link, limit))}"
    return code_span(excerpt(what, limit))


def quote_ending(text: str, limit: int) -> str:
    """Quote the end of a text. It is masked first, because the cut may separate a secret from its label."""
    return quotation(ending_of(masked(text[-_MASKED_CHARS:]), limit), limit)


def gist_of(reply: str, limit: int) -> str:
    """Quote a short reply whole, or else its start and its end, where it usually says what is left."""
    text = masked(reply)
    whole = opening_of(text, len(text))
    if len(text) < MAX_SCANNED_CHARS and len(whole) <= limit * 5 // 4:  # Its start and its end would overlap.
        return quotation(whole, len(text))
    start = quotation(opening_of(text, limit // 2), limit // 2)
    return f"{start}, and it ends {quote_ending(reply, limit * 3 // 5)}"
