"""Builds command lines in the syntax of the shell that will run them: the user's, or Claude Code's."""

import os
import re
import shlex
import sys
from typing import Literal

Shell = Literal["posix", "powershell", "cmd"]

_NEEDS_NO_QUOTES_ON_WINDOWS = r"[\w.:/\\-]+"


def user_shell() -> Shell:
    """Return the kind of shell that the user runs.

    On Windows it is inferred from the environment: Git Bash sets MSYSTEM, cmd sets PROMPT, and PowerShell adds the
    user's profile folder to PSMODULEPATH.
    """
    if sys.platform != "win32" or "MSYSTEM" in os.environ:
        return "posix"
    in_powershell = os.environ.get("USERPROFILE", "\0").lower() in os.environ.get("PSMODULEPATH", "").lower()
    return "cmd" if "PROMPT" in os.environ and not in_powershell else "powershell"


def quote(word: str, shell: Shell | None = None) -> str:
    match shell or user_shell():
        case "posix":
            return shlex.quote(word)
        case _ if re.fullmatch(_NEEDS_NO_QUOTES_ON_WINDOWS, word):
            return word
        case "powershell":
            return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"  # Curly quotes also end a string.
        case "cmd":
            # A Windows path cannot contain a double quote. A percent sign can be escaped only outside quotes.
            return '"' + word.replace('"', "").replace("%", '"^%"') + '"'


def command_in_folder(folder: str, words: list[str], shell: Shell | None = None) -> str:
    """Return a command line that changes to a folder and, only if that succeeds, runs a command."""
    shell = shell or user_shell()
    command = " ".join(quote(word, shell) for word in words)
    if not folder:
        return command
    match shell:
        case "posix":
            return f"cd {quote(folder, shell)} && {command}"
        case "cmd":
            return f"cd /d {quote(folder, shell)} && {command}"
        case "powershell":  # Windows ships with PowerShell 5, which has no &&.
            return f"Set-Location -LiteralPath {quote(folder, shell)} -ErrorAction Stop; {command}"


def wrap_command(command: str, width: int) -> str:
    """Break a POSIX command into lines that fit a width, and that still run as one command when they are pasted."""
    if len(command) <= width or user_shell() != "posix" or command.startswith("/"):
        return command
    room = max(width - 2, 8)  # Each line ends with a space and a backslash.
    lines = [""]
    for word in shlex.split(command):
        text = word if word == "&&" else shlex.quote(word)
        if lines[-1] and len(lines[-1]) + len(text) > room:
            lines[-1] += "\\"
            lines.append("")
        while len(text) > room:  # Each piece is quoted by itself, because a backslash has no effect inside quotes.
            length = max(n for n in range(1, room + 1) if len(shlex.quote(word[:n])) <= room)
            lines[-1:] = [shlex.quote(word[:length]) + "\\", ""]
            word = word[length:]
            text = shlex.quote(word)
        lines[-1] += text + " "
    return "\n".join(lines).rstrip()


def is_client_shell_known() -> bool:
    """Return whether it is known which shell Claude Code runs hooks in.

    It is not known on Windows, where Claude Code uses Git Bash if it finds it, and PowerShell otherwise.
    """
    return sys.platform != "win32"


def client_command_line(program: str, arguments: str) -> str:
    if is_client_shell_known():
        # The command succeeds even if the program is missing, so uninstalling tipwatch causes no errors.
        return f"{shlex.quote(program)} {arguments} 2>/dev/null || true"
    return f"{quote_for_bash_and_powershell(program)} {arguments}"


def quote_for_bash_and_powershell(path: str) -> str:
    """Quote a program's path so that both Git Bash and PowerShell can run it.

    Each component is quoted separately, because PowerShell does not run a word that begins with a quote.
    """

    def quote_component(name: str) -> str:
        if re.fullmatch(r"[\w.:-]*", name):
            return name
        return "".join(f"'{part}'" if part in "$`" else f'"{part}"' for part in re.findall(r"[$`]|[^$`]+", name))

    return "/".join(map(quote_component, path.split("/")))
