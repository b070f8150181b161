"""Lays out each kind of block in the reader, either folded or expanded."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from tipwatch.core import words
from tipwatch.core.views.reading import Block

from .rendering import call_body, diff, indented, markdown, plain, single_line

_FOLDED_DIFF_LINES = 12
_FOLDED_PROMPT_LINES = 30
_FOLDED_CHARS = 20_000
_MAX_OUTPUT_LINES = 2000
_HIDDEN_FROM_MODEL = {"compacted": "the model has only a summary of this", "lost branch": "the model cannot see this"}
_FOLDED_LABELS = {"thinking": "Thinking: ", "summary": "Summary: ", "note": ""}


def render_block(block: Block, *, is_expanded: bool, output: str = "") -> RenderableType:
    return Group(*_parts(block, is_expanded, output))


def text_to_copy(block: Block, output: str) -> str:
    return block.text or "\n\n".join(filter(None, (block.call.as_text if block.call else block.title, output)))


def _parts(block: Block, is_expanded: bool, output: str) -> Iterator[RenderableType]:
    match block.kind:
        case "prompt":
            yield from ("", _turn_heading(block))
            yield from _text(block, _FOLDED_PROMPT_LINES, is_expanded=is_expanded)
            yield ""
        case "reply":
            yield from _text(block, _FOLDED_CHARS, is_expanded=is_expanded)
            yield ""
        case "call":
            yield from _call(block, is_expanded, output)
        case "compaction":
            yield from ("", plain(f"◆ {block.title}", "bold"))
        case "branch":
            yield from ("", plain(f"├── {block.title}. Enter shows both side by side.", "caution"))
        case "error":
            yield plain(f"■ {block.text}", "caution")
        case _ if is_expanded:
            yield from (plain(f"▾ {_FOLDED_LABELS[block.kind]}", "faint"), indented(markdown(block.text)), "")
        case _:
            yield single_line(f"▸ {_FOLDED_LABELS[block.kind]}{words.one_line(block.text, 400)}", "faint")


def _turn_heading(block: Block) -> Rule:
    title = Text.assemble(("You", "bold"), (f" · {words.date_time(block.time)}", "faint"), style="accent")
    if hidden := _HIDDEN_FROM_MODEL.get(block.where):
        title.append(f" · {hidden}", "bad" if block.where == "lost branch" else "caution")
    return Rule(title, align="left", style="faint")


def _text(block: Block, max_lines: int, *, is_expanded: bool) -> Iterator[RenderableType]:
    text = block.text
    shown = text if is_expanded else "\n".join(text[:_FOLDED_CHARS].split("\n")[:max_lines])
    yield markdown(shown, keeps_line_breaks=block.kind == "prompt")  # People paste logs into prompts.
    if len(shown) < len(text):
        yield plain(f"▸ {len(text) - len(shown):,} more characters", "faint")


def _call(block: Block, is_expanded: bool, output: str) -> Iterator[RenderableType]:
    body = block.call
    assert body
    notes = "failed: " * block.has_failed + "subagent: " * bool(block.subagent)
    yield single_line(f"{'▾' if is_expanded else '▸'} {notes}{block.title}", "caution" if block.has_failed else "faint")
    if is_expanded:
        lines = output.split("\n")
        more = [f"… {len(lines) - _MAX_OUTPUT_LINES:,} more lines"] * (len(lines) > _MAX_OUTPUT_LINES)
        yield from (indented(call_body(body), "", plain("\n".join(lines[:_MAX_OUTPUT_LINES] + more), "faint")), "")
    elif body.kind == "diff" and not block.has_failed:
        lines = body.text.split("\n")
        first_change = next((at for at, line in enumerate(lines) if line[:1] in ("+", "-")), 0)
        shown = lines[max(first_change - 1, 0) :][:_FOLDED_DIFF_LINES]
        yield indented(diff(shown))
        if (hidden := len(lines) - max(first_change - 1, 0) - len(shown)) > 0:
            yield plain(f"    … {words.count(hidden, 'more line')}", "faint")
    elif body.kind in ("plan", "question"):
        yield indented(call_body(body._replace(text=body.text[:_FOLDED_CHARS])), "")
