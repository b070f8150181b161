"""Prepares transcript text for use in a document, by masking secrets and escaping markup.

Pass text in before truncating it, because a truncated secret may no longer match the patterns.
"""

import re

from ..words import one_line, sanitize, without_bold

_SECRET = re.compile(
    r"""-----BEGIN[A-Z ]*PRIVATE[ ]KEY-----.*?(?:-----END[A-Z ]*KEY-----|$)
    | \b(?:sk|pk|rk)[-_][\w-]{16,} | \b(?:(?:gh[pousr]|github_pat|npm|hf)_|glpat-|pypi-Ag)[\w-]{16,}
    | \bxox[a-z]-[\w-]{10,} | \b(?:AKIA|ASIA)[A-Z0-9]{16} | \bAIza[\w-]{30,} | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | \b(?!Test(?:_?[A-Z][a-z]+){2})  # the name of a Go test
      (?=[A-Za-z0-9+_]*[a-z])(?=[A-Za-z0-9+_]*[A-Z])(?=[A-Za-z0-9+_]*\d)[A-Za-z0-9+_]{32,}={0,2}
    """,
    re.VERBOSE | re.DOTALL,
)
_LABELLED_SECRET = re.compile(
    r"""((?:password|passwd|secret|token(?!s\W{1,4}\d{1,7}\b)|api[-_]?key|access[-_]?key|credential)
      \w{0,20}["'*`]{0,3}\s*[:=](?:\*\*(?=\s))?+\s*
    | \b(?:Bearer|Basic)\s+(?=\S{12}) | --[\w-]{0,20}(?:password|token|secret)[ ](?!-)
    | ://[^\s/:@]{1,64}:(?=[^\s/@]+@))
    (?!\[\]|\{\}|""(?!")|''(?!')|["']?\$\{\{
      |(?:true|false|null|none|undefined|<\w+>|\d\.|\.\.\.|(?-i:\$[A-Z]+_[A-Z_]+))(?![^\s,;}`]))
    ("[^"]*"?|'[^']*'?|[^\s@"',;]*[^\s@"',;`])""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#!$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.|@")
_SIMPLE_SPAN = re.compile(r"(?<![`\\])`[^`]+`(?!`)")
_ACTIVE_MARKUP = re.compile(r"[\\`*\[<~@$]|&#?\w+;|(?<!\w)_|://|www\.")
_WRAPPER_TAG = re.compile(r"<(?=/?(?:system-reminder|tipwatch-note))", re.IGNORECASE)
_LOOKAHEAD_CHARS = 1000  # read past an excerpt's end; the rest is skipped, so a long text costs no more
_MAX_BLOCK_CHARS = 1_000_000
_MAX_OMITTED_HEADINGS = 12
MASK = "(masked)"


def excerpt(text: str, limit: int = 200) -> str:
    """Return text as one line of at most `limit` characters, with secrets masked."""
    return one_line(_mask_secrets(text, 2 * limit + _LOOKAHEAD_CHARS), limit)


def code_block(text: str, limit: int) -> str:
    """Return text, with secrets masked, in a fenced code block that the text cannot close.

    The layout is preserved. Text longer than `limit` has lines removed from the middle.
    """
    shown = sanitize(masked(text.strip("\n")))
    if len(shown) > limit:
        head, _, partial_last_line = shown[: limit // 2].rpartition("\n")
        partial_first_line, _, tail = shown[-limit // 2 :].partition("\n")
        head, tail = head or partial_last_line, tail or partial_first_line
        shown = f"{head}\n{_omission(shown[len(head) : len(shown) - len(tail)])}\n{tail}"
    fence = "`" * max(3, _longest_backticks(shown) + 1)
    return f"{fence}markdown\n{shown}\n{fence}"


def _omission(text: str) -> str:
    """Describe text that is left out, so that what follows it is not read as part of the section before it."""
    headings = [one_line(heading, 70) for heading in re.findall(r"(?m)^#{2,4} +(.+)", text)]
    if len(headings) > _MAX_OMITTED_HEADINGS:
        headings[_MAX_OMITTED_HEADINGS - 2 : -1] = ["…"]
    return f"[… {len(text):,} characters are left out{', with the headings: ' * bool(headings)}{'; '.join(headings)}]"


def masked(text: str) -> str:
    """Return text with secrets masked, for a caller that shortens it itself."""
    return _mask_secrets(text, _MAX_BLOCK_CHARS)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _mask_secrets(text: str, limit: int) -> str:
    start = text[:limit]
    if len(start) < len(text):
        start = re.sub(r"(?<!\S)\S*\Z", "…", start)  # The last word may be a truncated secret.
    return _LABELLED_SECRET.sub(rf"\1{MASK}", _SECRET.sub(MASK, start))


def escape_client_tags(text: str) -> str:
    """Escape the tags that wrap text sent to the model, so that the text cannot open or close them.

    Everything else is left verbatim.
    """
    return _WRAPPER_TAG.sub("&lt;", text)


def escape_markdown(text: object) -> str:
    """Escape text so that Markdown renders it literally, on one line."""
    return _MARKUP.sub(lambda found: "\\" + found[0], " ".join(str(text).split()))


def quotation(text: str, limit: int) -> str:
    """Quote text on one line, so that Markdown keeps it as text and it also reads well without being rendered.

    Text that would need escaping goes in a code span instead, where nothing needs a backslash.
    """
    text = excerpt(without_bold(text[: 2 * limit + _LOOKAHEAD_CHARS + 100]), limit)
    return code_span(text) if _ACTIVE_MARKUP.search(_SIMPLE_SPAN.sub("", text)) else f"“{text}”"


def code_span(text: str) -> str:
    """Return text in an inline code span that the text cannot close."""
    text = " ".join(text.split())
    fence = "`" * (_longest_backticks(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
