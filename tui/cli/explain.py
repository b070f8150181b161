"""Explains what a rule detects, why it matters and what to do. Without RULE, lists all rules.

examples:
  tipwatch explain
  tipwatch explain tip-jump
"""

from argparse import ArgumentParser, Namespace
from difflib import get_close_matches

from tipwatch.core.errors import TipwatchError
from tipwatch.core.rules.registry import RULES
from tipwatch.tui.glyphs import GLYPHS

from . import output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a rule's id")


def run(options: Namespace) -> int:
    if not options.rule:
        labels = {rule.id: (f"{GLYPHS[rule.level]} {rule.id}", output.COLOURS[rule.level]) for rule in RULES.values()}
        output.table(
            ((labels[rule.id], rule.description.partition(". ")[0].rstrip(".") + ".") for rule in RULES.values()),
            indent=0,
        )
        return 0
    if (rule := RULES.get(options.rule)) is None:
        matches = get_close_matches(options.rule, RULES, 1)
        suggestion = f"did you mean {matches[0]}? " if matches else ""
        raise TipwatchError(f"{options.rule}: no such rule; {suggestion}`tipwatch explain` lists them")
    output.print_line(
        (f"{GLYPHS[rule.level]} {rule.id}", f"bold {output.COLOURS[rule.level]}"), (f"  {rule.level}\n", "dim")
    )
    parts = {
        "What it sees": rule.description + "\n",
        "Why it matters": rule.impact + "\n",
        "What to do": rule.general_remedy,
    }
    output.table([(heading, "bold"), text] for heading, text in parts.items())
    return 0
