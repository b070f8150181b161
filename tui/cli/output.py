"""Prints human-readable and JSON output. Transcript text is never interpreted as markup or escape sequences."""

import io
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipwatch.core.errors import TipwatchError
from tipwatch.core.words import date_time, one_line, sanitize

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from tipwatch.core.check.health import Health
    from tipwatch.core.usage.limits import Limit

_NAME_WIDTH = 56
StyledText = str | tuple[str, str]  # text, or text and its style
COLOURS = {"alarm": "red", "warning": "yellow", "ok": "green", "notice": "dim", "unknown": "dim"}
COLOURS |= {"waiting": "magenta", "working": "blue", "idle": "dim", "stopped": "yellow"}
COLOURS |= {"finished": "green", "closed": "dim"}


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, a pipe would default to the code page. A glyph that cannot be encoded must not raise an error.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def print_error(error: TipwatchError | str) -> None:
    print(f"tipwatch: {' '.join(sanitize(str(error)).splitlines())}", file=sys.stderr)


def print_json(value: Any) -> None:
    import json  # This encoder escapes all non-ASCII text, so no control character reaches a terminal.

    print(json.dumps(value), flush=True)


def write_output(pieces: Iterable[bytes], out: Path | None, *, force: bool = False, keep: Iterable[Path] = ()) -> None:
    """Write to stdout or to a new file. `force` overwrites an existing file, unless it is a transcript or in `keep`."""
    from tipwatch.core.store.writing import atomic_write

    if out is None:
        for piece in pieces:
            sys.stdout.buffer.write(sanitize(piece.decode(errors="replace")).encode() if sys.stdout.isatty() else piece)
        return
    if force and out.is_file() and (".jsonl" in (out.suffix, out.resolve().suffix) or any(map(out.samefile, keep))):
        raise TipwatchError(f"{out}: may be a transcript, and is never overwritten")
    with atomic_write(out, replace=force) as file:
        file.writelines(pieces)
    print(f"Wrote {sanitize(str(out))}", file=sys.stderr)


def print_line(*pieces: StyledText) -> None:
    """Print one line without wrapping it, so that a path or a command can be copied."""
    _console().print(_text(pieces), soft_wrap=True)


def table(
    rows: Iterable[Iterable[StyledText | list[StyledText]]], *, indent: int = 2, right: Iterable[int] = ()
) -> None:
    """Print rows as aligned columns. Only the last column wraps."""
    from rich.padding import Padding
    from rich.table import Table

    cells = [[_text(cell if isinstance(cell, list) else [cell]) for cell in row] for row in rows]
    grid = Table.grid(padding=(0, 2))
    for column in range(max(map(len, cells), default=0)):
        last = column == len(cells[0]) - 1
        grid.add_column(justify="right" if column in right else "left", no_wrap=not last, overflow="fold")
    for row in cells:
        grid.add_row(*row)
    with _console().capture() as captured:
        _console().print(Padding(grid, (0, 0, 0, indent), expand=False))
    for line in captured.get().splitlines():
        print(line.rstrip())


def session_table(rows: Iterable[tuple[StyledText, "Health"]]) -> None:
    """Print one line per session, with the given status text, the time of its last activity, its id and its name."""
    table(
        [
            [
                status,
                (date_time(health.date), "dim"),
                (health.short_id, "dim"),
                one_line(f"{health.label.project} · {health.label.title}", _NAME_WIDTH),
            ]
            for status, health in rows
        ],
        right=[1],
    )


def print_limits(limits: "Sequence[Limit]") -> None:
    now = time.time()
    for limit in limits:
        print_line("Limit: ", (limit.with_pace(now), "bold yellow" if limit.needs_attention(now) else ""))


def diff(lines: Iterable[str]) -> None:
    for line in lines:
        print_line((line, {"+": "green", "-": "red"}.get(line[:1], "dim")))


def confirm(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def paragraph(*pieces: StyledText, indent: int = 2) -> None:
    table([[list(pieces)]], indent=indent)


def _text(pieces: Iterable[StyledText]) -> "Text":
    from rich.text import Text

    return Text.assemble(
        *(sanitize(piece) if isinstance(piece, str) else (sanitize(piece[0]), piece[1]) for piece in pieces)
    )


@cache
def _console() -> "Console":
    from rich.console import Console

    class QuietConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit 1, which is tipwatch's exit code for findings.

    if sys.stdout.isatty():
        return QuietConsole(highlight=False)
    return QuietConsole(highlight=False, width=120, legacy_windows=False)
