"""Command lines, in the language of the shell that will run them: the user's own, or the client's."""

import os
import re
import shlex
import sys
from typing import Literal

Shell = Literal["posix", "powershell", "cmd"]

_PLAIN_ON_WINDOWS = r"[\w.:/\\-]+"


def user_shell() -> Shell:
    """On Windows, by the variables that each sets: Git Bash its system, cmd its prompt, and PowerShell its modules."""
    if sys.platform != "win32" or "MSYSTEM" in os.environ:
        return "posix"
    in_powershell = os.environ.get("USERPROFILE", "\0").lower() in os.environ.get("PSMODULEPATH", "").lower()
    return "cmd" if "PROMPT" in os.environ and not in_powershell else "powershell"


def quote(word: str, shell: Shell | None = None) -> str:
    match shell or user_shell():
        case "posix":
            return shlex.quote(word)
        case _ if re.fullmatch(_PLAIN_ON_WINDOWS, word):
            return word
        case "powershell":
            return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"  # curly quotes end a string too
        case "cmd":
            # No path has a double quote. A percent sign can be escaped only outside of quotes.
            return '"' + word.replace('"', "").replace("%", '"^%"') + '"'


def command_in_folder(folder: str, words: list[str], shell: Shell | None = None) -> str:
    """A line that goes to a folder and, only if that worked, runs a command."""
    shell = shell or user_shell()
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


def is_client_shell_known() -> bool:
    """Not on Windows, where the client takes Git Bash if it finds one, and else PowerShell."""
    return sys.platform != "win32"


def client_command_line(program: str, arguments: str) -> str:
    if is_client_shell_known():
        # The line succeeds even once the program is gone, so that a removed tipwatch shows no errors.
        return f"{shlex.quote(program)} {arguments} 2>/dev/null || true"
    return f"{quote_for_bash_and_powershell(program)} {arguments}"


def quote_for_bash_and_powershell(path: str) -> str:
    """For Git Bash and PowerShell alike. To PowerShell a word that begins with a quote is no command."""

    def quoted(name: str) -> str:
        if re.fullmatch(r"[\w.:-]*", name):
            return name
        return "".join(f"'{part}'" if part in "$`" else f'"{part}"' for part in re.findall(r"[$`]|[^$`]+", name))

    return "/".join(map(quoted, path.split("/")))
