"""Transcript text on its way into a document: secrets masked, and markup made inert.

Text must come here uncut, as a cut secret no longer looks like one.
"""

import re

from ..words import one_line, sanitize

_SECRET = re.compile(
    r"""-----BEGIN[A-Z ]*PRIVATE[ ]KEY-----.*?(?:-----END[A-Z ]*KEY-----|$)
    | \b(?:sk|pk|rk)[-_][\w-]{16,} | \b(?:gh[pousr]|github_pat|glpat|npm|hf|pypi)[-_][\w-]{16,}
    | \bxox[a-z]-[\w-]{10,} | \b(?:AKIA|ASIA)[A-Z0-9]{16} | \bAIza[\w-]{30,} | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | \b(?=[A-Za-z0-9+_]*[a-z])(?=[A-Za-z0-9+_]*[A-Z])(?=[A-Za-z0-9+_]*\d)[A-Za-z0-9+_]{32,}={0,2}
    """,
    re.VERBOSE | re.DOTALL,
)
_LABELLED = re.compile(
    r"""((?:password|passwd|secret|token|api[-_]?key|access[-_]?key|credential)\w{0,20}["']?\s*[:=]\s*
    | \b(?:Bearer|Basic)\s+(?=\S{12}) | --password[ ] | ://[^\s/:@]{1,64}:(?=[^\s/@]+@))
    ("[^"]*"?|'[^']*'?|[^\s@"',;]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#!$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.|@")
_FRAME_TAG = re.compile(r"<(?=/?(?:system-reminder|tipwatch-note))", re.IGNORECASE)
_LOOK_AHEAD = 1000  # characters read beyond an excerpt's end, so that the length of a text costs nothing
_LONGEST_BLOCK = 60_000
MASK = "(masked)"


def excerpt(text: str, limit: int = 200) -> str:
    """One short line with no secrets."""
    return one_line(_masked(text, 2 * limit + _LOOK_AHEAD), limit)


def code_block(text: str, limit: int) -> str:
    """A code block that keeps the text's layout, and that it cannot close. A long one loses lines from its middle."""
    masked = sanitize(_masked(text.strip("\n"), _LONGEST_BLOCK))
    if len(masked) > limit:
        start, end = masked[: limit // 2].rpartition("\n"), masked[-limit // 2 :].partition("\n")
        masked = f"{start[0] or start[2]}\n[…]\n{end[2] or end[0]}"
    fence = "`" * max(3, _longest_backticks(masked) + 1)
    return f"{fence}markdown\n{masked}\n{fence}"


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _masked(text: str, limit: int) -> str:
    start = text[:limit]
    if len(start) < len(text):
        start = re.sub(r"(?<!\S)\S*\Z", "…", start)  # the last word may be half a secret
    return _LABELLED.sub(rf"\1{MASK}", _SECRET.sub(MASK, start))


def escape_client_tags(text: str) -> str:
    """Word for word, for the model, but unable to open or close the markup that it is sent in."""
    return _FRAME_TAG.sub("&lt;", text)


def escape_markdown(text: object) -> str:
    """Markdown that shows as this very text, on one line."""
    return _MARKUP.sub(lambda found: "\\" + found[0], " ".join(str(text).split()))


def code_span(text: str) -> str:
    """An inline code span that the text cannot close."""
    text = " ".join(text.split())
    fence = "`" * (_longest_backticks(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
