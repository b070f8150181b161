"""Reading a shell command, as far as that can be done without a shell."""

import re

_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w{1,40})['\"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)", re.DOTALL)
_QUOTED_WORDS = re.compile(r"""\"(?:[^"\\]|\\.)*+"|'[^']*'|(?<!\S)#[^\n]*""", re.DOTALL)
_LONGEST = 50_000


def without_text(command: str) -> str:
    """Without here-documents, comments and quoted sentences, which may mention commands that are not run."""
    joined = _HERE_DOCUMENT.sub(r"\2", command[:_LONGEST]).replace("\\\n", " ")
    return _QUOTED_WORDS.sub(lambda quoted: "''" if re.search(r"[\s|;&#]", quoted[0]) else quoted[0], joined)
