"""Commands for people to paste, in the language of the shell that they ran tipwatch from."""

import re
import shlex
import sys
from contextlib import suppress
from functools import cache
from typing import Literal

Shell = Literal["posix", "powershell", "cmd"]

_SHELLS_ON_WINDOWS: dict[str, Shell] = {
    "powershell.exe": "powershell",
    "pwsh.exe": "powershell",
    "cmd.exe": "cmd",
    "bash.exe": "posix",
    "sh.exe": "posix",
    "zsh.exe": "posix",
}
_PLAIN_ON_WINDOWS = r"[\w.:/\\-]+"


@cache
def users_shell() -> Shell:
    if sys.platform != "win32":
        return "posix"
    import psutil  # slow to import

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if shell := _SHELLS_ON_WINDOWS.get(parent.name().lower()):
                return shell
    return "powershell"


def quote(word: str, shell: Shell | None = None) -> str:
    match shell or users_shell():
        case "posix":
            return shlex.quote(word)
        case _ if re.fullmatch(_PLAIN_ON_WINDOWS, word):
            return word
        case "powershell":
            return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"  # curly quotes end a string too
        case "cmd":
            # No path has a double quote. A percent sign can be escaped only outside of quotes.
            return '"' + word.replace('"', "").replace("%", '"^%"') + '"'


def run_in(folder: str, words: list[str], shell: Shell | None = None) -> str:
    """A line that goes to a folder and, only if that worked, runs a command."""
    shell = shell or users_shell()
    command = " ".join(quote(word, shell) for word in words)
    if not folder:
        return command
    match shell:
        case "posix":
            return f"cd {quote(folder, shell)} && {command}"
        case "cmd":
            return f"cd /d {quote(folder, shell)} && {command}"
        case "powershell":  # version 5, which Windows comes with, has no &&
            return f"Set-Location -LiteralPath {quote(folder, shell)} -ErrorAction Stop; {command}"


def program_for_either_shell(path: str) -> str:
    """For Git Bash and PowerShell alike. To PowerShell a word that begins with a quote is no command."""

    def quoted(name: str) -> str:
        if re.fullmatch(r"[\w.:-]*", name):
            return name
        return "".join(f"'{part}'" if part in "$`" else f'"{part}"' for part in re.findall(r"[$`]|[^$`]+", name))

    return "/".join(map(quoted, path.split("/")))
