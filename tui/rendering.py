"""Renders untrusted transcript text with Rich, as Markdown, code or a diff, into lines for a widget to show."""

import io
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.padding import Padding
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from tipwatch.core.transcript.call_body import CallBody
from tipwatch.core.words import sanitize

from .themes import DARK, LIGHT

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])  # Rich would hide any tags.
_DIFF_STYLES = {"+": "good", "-": "bad", "@": "faint"}
_MAX_HIGHLIGHTED_CHARS = 4000


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _PlainCodeBlock(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        lexer = self.lexer_name if len(code) <= _MAX_HIGHLIGHTED_CHARS else "text"
        yield Syntax(code, lexer, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _ReplyMarkdown(Markdown):
    elements = Markdown.elements | {
        "heading_open": _LeftHeading,
        "fence": _PlainCodeBlock,
        "code_block": _PlainCodeBlock,
    }


def markdown(text: str, *, keeps_line_breaks: bool = False) -> RenderableType:
    """Return Markdown whose links are shown as text, so that none reaches the terminal as a hyperlink."""
    rendered = _ReplyMarkdown("", hyperlinks=False)
    rendered.parsed = _PARSER.parse(sanitize(text))
    for token in (child for parent in rendered.parsed for child in parent.children or ()):
        if keeps_line_breaks and token.type == "softbreak":
            token.type = "hardbreak"
    return rendered


def plain(text: str, style: str = "") -> Text:
    return Text(sanitize(text), style, tab_size=4, overflow="fold")


def single_line(text: str, style: str = "") -> Text:
    return Text(sanitize(text.replace("\n", " ")), style, no_wrap=True, overflow="ellipsis")


def diff(lines: Sequence[str]) -> RenderableType:
    """Return a diff without the indentation that all its lines share. A long line wraps beside its sign."""
    code = [line[1:] for line in lines if line[:1] != "@" and line[1:].strip()]
    indent = min((len(line) - len(line.lstrip()) for line in code), default=0)
    table = Table.grid(Column(width=2), Column(ratio=1), expand=True)
    for line in lines:
        style = _DIFF_STYLES.get(line[:1], "")
        sign, text = ("", line) if line[:1] == "@" else (line[:1], line[1 + indent :])
        table.add_row(plain(sign, style), plain(text, style))
    return table


def call_body(body: CallBody) -> RenderableType:
    match body.kind:
        case "diff":
            return diff(body.text.split("\n"))
        case "plan":
            return markdown(body.text)
    return plain(body.text)


def indented(*parts: RenderableType, by: int = 2) -> RenderableType:
    return Padding(Group(*parts), (0, 0, 0, by))


def to_strips(renderable: RenderableType, width: int, *, is_dark: bool) -> list[Strip]:
    console = _console(is_dark)
    lines = console.render_lines(renderable, console.options.update_width(max(width, 4)), pad=False)
    # Markdown can spell a direction override as a character reference, so the result is sanitized too.
    return [Strip(Segment(sanitize(segment.text), segment.style) for segment in line) for line in lines]


@cache
def _console(is_dark: bool) -> Console:
    """Return a console that has a style for each of the theme's colours."""
    theme = DARK if is_dark else LIGHT
    faint = theme.variables["dim"]
    styles = {"faint": faint, "accent": theme.primary, "waiting": theme.variables["waiting"]}
    styles |= {"good": str(theme.success), "caution": str(theme.warning), "bad": str(theme.error)}
    styles |= {f"markdown.h{level}": "bold" for level in range(1, 7)}
    styles |= {f"markdown.{name}": faint for name in ("block_quote", "hr", "item.number", "table.border", "link_url")}
    styles |= {"markdown.code": theme.primary, "markdown.link": "underline", "markdown.table.header": "bold"}
    styles |= {"markdown.list": "none", "markdown.code_block": "none"}
    return Console(file=io.StringIO(), theme=Theme(styles), markup=False, emoji=False, legacy_windows=False)
