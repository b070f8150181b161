"""Works out the effects of a `curl` or `gh api` command from the HTTP request that it sends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .effects import ShellEffect
from .wrappers import Words


class _Syntax(NamedTuple):
    """One program's options. `-f` sends a field for `gh api`, but only means `--fail` for `curl`."""

    short_with_value: str
    method: tuple[str, ...]
    sends_data: tuple[str, ...]
    uploads: tuple[str, ...] = ()
    forces_get: tuple[str, ...] = ()


_CURL = _Syntax(
    short_with_value="AbcCdDeEFHKmoPQrtTuUwxXyYz",
    method=("-X", "--request"),
    sends_data=(
        *("-d", "--data", "--data-ascii", "--data-binary", "--data-raw", "--data-urlencode"),
        *("-F", "--form", "--form-string", "--json"),
    ),
    uploads=("-T", "--upload-file"),
    forces_get=("-G", "--get"),
)
_FORGE_API = _Syntax(
    short_with_value="fFHpqtX",
    method=("-X", "--method"),
    sends_data=("-f", "--raw-field", "-F", "--field", "--input"),
)
_LONG_WITH_VALUE = ("--header", "--referer", "--proxy", "--output", "--jq", "--template")
_URL = re.compile(r"https?://[^\s?]+|/?repos/[^\s?]+")
_LOOPBACK = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.])")
_VERSION_CHECK = re.compile(r'if-match|\bsha=|"sha"', re.IGNORECASE)


class HttpRequest(NamedTuple):
    effects: int
    url: str  # It has no query string. It is empty if the command gives the address in a variable.


def read_request(program: str, arguments: Words) -> HttpRequest:
    syntax = _CURL if program == "curl" else _FORGE_API
    pairs = list(_options_and_operands(arguments, syntax))
    operands = [value for option, value in pairs if option in ("", "--url")]
    data = [value for option, value in pairs if option in (*syntax.sends_data, *syntax.uploads)]
    url = next((found[0].strip("/") for operand in operands if (found := _URL.match(operand))), "")
    method = _method(dict(pairs), syntax)
    if any("graphql" in operand for operand in operands):  # GraphQL sends its queries by POST too.
        is_mutation = any(re.search(r"\bmutation\b", value) for value in data)
        return HttpRequest(ShellEffect.WEB_WRITE if is_mutation else 0, url)
    if method in ("GET", "HEAD", "OPTIONS"):
        return HttpRequest(ShellEffect.READS_REMOTE if method == "GET" and url else 0, url)
    effects = 0 if any(map(_LOOPBACK.match, operands)) else ShellEffect.WEB_WRITE
    replaces_body = (method == "PUT" and data) or (method == "PATCH" and any("body=" in value for value in data))
    if url and replaces_body and not any(map(_VERSION_CHECK.search, arguments)):
        effects |= ShellEffect.REPLACES_REMOTE
    return HttpRequest(effects, url)


def _method(options: dict[str, str], syntax: _Syntax) -> str:
    for option in syntax.method:
        if option in options:
            return options[option].upper()
    if options.keys() & {"-I", "--head"}:
        return "HEAD"
    if options.keys() & syntax.uploads:
        return "PUT"
    if options.keys() & syntax.sends_data and not options.keys() & syntax.forces_get:
        return "POST"
    return "GET"


def _options_and_operands(arguments: Words, syntax: _Syntax) -> Iterator[tuple[str, str]]:
    """Yield each option with its value, and each operand with an empty option name."""
    with_value = (*syntax.method, *syntax.sends_data, *syntax.uploads, *_LONG_WITH_VALUE)
    remaining = iter(arguments)
    for word in remaining:
        if word.startswith("--"):
            option, equals, value = word.partition("=")
            yield option, next(remaining, "") if option in with_value and not equals else value
        elif word.startswith("-"):
            for position, letter in enumerate(word[1:], 2):
                if letter in syntax.short_with_value:
                    yield f"-{letter}", word[position:] or next(remaining, "")
                    break
                yield f"-{letter}", ""
        else:
            yield "", word
