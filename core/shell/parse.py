"""Parses a command line into the simple commands that it runs, with the tree-sitter grammar for Bash."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from . import wrappers
from .effects import REDIRECT
from .wrappers import Words

_MAX_LENGTH = 200_000  # characters
_MAX_REPARSES = 20
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
_SEQUENCES = ("program", "subshell", "compound_statement")
_TRANSPARENT = (*_SEQUENCES, "list", "pipeline", "redirected_statement", "heredoc_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = (*_SUBSTITUTIONS, "simple_expansion", "expansion", "arithmetic_expansion", "ansi_c_string")
_OUTPUT_REDIRECTS = (">", ">>", ">|", "&>", "&>>")
_LEADING_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})(?=/[^$`]*$|$)")
_ESCAPE = re.compile(r"\\\n|\\(.)")
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')


class ParseError(ValueError):
    """The command line is not valid Bash, or is too long or too deeply nested to parse."""


class SimpleCommand(NamedTuple):
    """One program with its arguments. A redirection to a file is a command too, whose program is `REDIRECT`."""

    words: Words  # Quotes and wrappers are removed. An expansion whose value is unknown stays as written.
    text: str  # The command as it was written.
    is_literal: bool = True  # False if some arguments are known only at run time.
    directory: str = ""  # Where earlier `cd` commands in the line have gone, relative to where the line starts.
    followed_by: frozenset[str] = frozenset()  # The operators between this command and the end of the line.
    reads_pipe: bool = False
    is_redirected: bool = False  # Whether some of its output goes to a file, or to /dev/null.

    @property
    def sets_exit_status(self) -> bool:
        """Whether the line can succeed only if this command ran and succeeded."""
        return self.followed_by <= {"&&"}


def parse(line: str) -> list[SimpleCommand]:
    """Return the commands of a line in the order in which they run. Raises ParseError."""
    try:
        return list(_Walker().script(line, frozenset()))
    except RecursionError:
        raise ParseError("too deeply nested") from None


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def _syntax_tree(text: str) -> Node:
    if len(text) > _MAX_LENGTH:
        raise ParseError("too long")
    source = text.encode(errors="replace")
    for _ in range(_MAX_REPARSES):
        root = Parser(_bash()).parse(source).root_node  # Threads cannot share a parser.
        if root.has_error:
            break
        missed = list(_missed_line_breaks(root, source))
        if not missed:
            return root
        for offset in sorted(missed, reverse=True):
            source = source[:offset] + b";" + source[offset:]
    raise ParseError("not valid Bash")


def _missed_line_breaks(node: Node, source: bytes) -> Iterator[int]:
    """Yield the offsets at which the grammar joined two lines into one command.

    tree-sitter-bash 0.25 does that after a pipeline of three commands, if a later line has a redirection.
    """
    if source.find(b"\n", node.start_byte, node.end_byte) < 0:
        return
    if node.type == "command":
        for before, after in pairwise(child for child in node.children if child.type != "comment"):
            if b"\n" in source[before.end_byte : after.start_byte].replace(b"\\\n", b""):
                yield before.end_byte
    for child in node.named_children:
        yield from _missed_line_breaks(child, source)


class _Walker:
    """Walks a syntax tree in the order of execution, and tracks the working directory and the variables."""

    def __init__(self, parent: "_Walker | None" = None) -> None:
        self._directory: str = parent._directory if parent else ""
        self._variables: dict[str, str] = dict(parent._variables) if parent else {}  # "" means that it is not known.

    def script(self, text: str, followed_by: frozenset[str]) -> Iterator[SimpleCommand]:
        yield from self._visit(_syntax_tree(text), followed_by, reads_pipe=False)

    def _visit(self, node: Node, followed_by: frozenset[str], *, reads_pipe: bool) -> Iterator[SimpleCommand]:
        if node.type not in _TRANSPARENT and node.type != "command":
            followed_by |= {";"}  # A loop, a condition or a substitution hides the exit status of what is in it.
        if node.type in ("variable_assignment", "for_statement"):
            self._assign(node)
        walker = _Walker(self) if node.type == "subshell" or node.type in _SUBSTITUTIONS else self
        is_piped = reads_pipe and node.type in _TRANSPARENT
        for child, operators, previous in _children_with_operators(node):
            yield from walker._visit(child, followed_by | operators, reads_pipe=is_piped or previous == "|")
        if node.type == "command":
            yield from self._command(node, followed_by, reads_pipe=reads_pipe)
        elif node.type == "file_redirect":
            yield from self._redirect(node)

    def _assign(self, node: Node) -> None:
        """Remember a variable's value, if it is one literal word and the line sets it only once."""
        name = node.child_by_field_name("name") or node.child_by_field_name("variable")
        if name is None or (node.parent and node.parent.type == "command"):  # `A=1 cmd` sets A for cmd alone.
            return
        value = node.child_by_field_name("value") if node.type == "variable_assignment" else None
        text, is_literal = self._expand(value) if value else ("", False)
        is_known = is_literal and _text(name) not in self._variables and re.fullmatch(r"[^\s(]+", text)
        self._variables[_text(name)] = text if is_known else ""

    def _expand(self, node: Node) -> tuple[str, bool]:
        """Return a word without its quotes, and whether its value is known. `$DIR/file` is known if DIR is."""
        word = _unquote(node)
        if not _has_expansion(node):
            return word, True
        variable = _LEADING_VARIABLE.match(word)
        if variable and (value := self._variables.get(variable[1] or variable[2])):
            return value + word[variable.end() :], True
        return word, False

    def _command(self, node: Node, followed_by: frozenset[str], *, reads_pipe: bool) -> Iterator[SimpleCommand]:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        expanded = list(map(self._expand, parts))
        words = tuple(word for word, _ in expanded)
        is_literal = all(is_known for _, is_known in expanded)
        if not words:
            return
        while inner := wrappers.wrapped_command(words):
            is_literal &= wrappers.program_name(words[0]) != "xargs"
            words = inner
        script = wrappers.inline_script(words)
        if script is None and wrappers.is_shell(words) and all(word.startswith("-") for word in words[1:]):
            script = _standard_input(node, reads_pipe=reads_pipe)
        if script is not None:
            yield from _Walker(self).script(script, followed_by)
            return
        command = SimpleCommand(
            words, _text(node), is_literal, self._directory, followed_by, reads_pipe, _is_redirected(node)
        )
        yield command
        for action in wrappers.commands_run_by_find(words):
            yield command._replace(words=action, is_literal=False, followed_by=followed_by | {";"})
        if words[0] in ("cd", "pushd"):
            self._directory = posixpath.join(self._directory, words[-1] if words[1:] else "~")

    def _redirect(self, node: Node) -> Iterator[SimpleCommand]:
        target = node.child_by_field_name("destination")
        if target is None or not any(child.type in _OUTPUT_REDIRECTS for child in node.children):
            return
        path, is_literal = self._expand(target)
        if target.type != "process_substitution" and not path.startswith("/dev/"):
            yield SimpleCommand((REDIRECT, path), _text(node), is_literal, self._directory)


def _children_with_operators(node: Node) -> list[tuple[Node, frozenset[str], str]]:
    """Return each child that can contain a command, the operators that follow it, and the operator just before it."""
    children = [child for child in node.children if child.type != "comment"]
    found = []
    operators: frozenset[str] = frozenset()
    for position in reversed(range(len(children))):
        child = children[position]
        if child.type in _OPERATORS:
            operators |= {_OPERATORS[child.type]}
        elif child.named_child_count:
            previous = _OPERATORS.get(children[position - 1].type, "") if position else ""
            # A command to the right of `||` may not run at all, so a successful line says nothing about it.
            found.append((child, operators | {"||"} if previous == "||" else operators, previous))
            if node.type in _SEQUENCES or _continues_after_heredoc(child):
                operators |= {";"}
    return found[::-1]


def _continues_after_heredoc(node: Node) -> bool:
    """The grammar puts whatever follows `<<EOF` on the same line inside the redirection's node."""
    return node.type == "heredoc_redirect" and any(c.type == "pipeline" or c.type in _OPERATORS for c in node.children)


def _redirects_of(command: Node) -> list[Node]:
    """Return a command's redirections. The grammar attaches those of a last command to its whole list or pipeline."""
    holders = [command]
    while (parent := holders[-1].parent) and parent.type in ("list", "pipeline", "redirected_statement"):
        if parent.type != "redirected_statement" and parent.end_byte != command.end_byte:
            break
        holders.append(parent)
    return [redirect for holder in holders for redirect in holder.children_by_field_name("redirect")]


def _is_redirected(command: Node) -> bool:
    return any(child.type in _OUTPUT_REDIRECTS for redirect in _redirects_of(command) for child in redirect.children)


def _standard_input(shell: Node, *, reads_pipe: bool) -> str | None:
    """Return the here-document or here-string that a shell reads as its script, or None if it reads no script."""
    for redirect in _redirects_of(shell):
        if redirect.type == "herestring_redirect":
            return _unquote(redirect.named_children[-1])
        if body := next((child for child in redirect.children if child.type == "heredoc_body"), None):
            return _text(body)
    if reads_pipe:
        raise ParseError("a shell runs the output of another command")
    return None


def _unquote(node: Node) -> str:
    match node.type:
        case "command_name" | "concatenation":
            return "".join(map(_unquote, node.children))
        case "raw_string":
            return _text(node)[1:-1]
        case "string":
            return _ESCAPE_IN_QUOTES.sub(r"\1", _text(node)[1:-1])
        case "word":
            return _ESCAPE.sub(r"\1", _text(node))
    return _text(node)


def _has_expansion(node: Node) -> bool:
    return node.type in _EXPANSIONS or any(map(_has_expansion, node.named_children))


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
