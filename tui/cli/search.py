"""Finds text across sessions, and shows whether each hit is still in the model's context, compacted or on a lost
branch. The search is case-sensitive only if the text contains a capital letter. Exits 1 if there are no hits.

examples:
  tipwatch search "retry budget"
  tipwatch search --words 'feed RSS "rate limit"' --since 7d
  tipwatch search --regex 'build 10\\d\\d' --role assistant --project app --since 2026-03-01
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from tipwatch.core import words
from tipwatch.core.dates import Period, end_of, start_of
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.label import read_label
from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.recovery.finder import Conversation, candidates, matches_by_content
from tipwatch.core.recovery.finder_query import FinderQuery, terms_in
from tipwatch.core.recovery.search import Hit, Query, Role, search_on_all_cores
from tipwatch.core.recovery.word_search import WordSearch, best_first
from tipwatch.core.report.search import hit_json

from . import output
from .options import Targets, add_json, add_targets, environment_for
from .progress import Progress

_STYLES = {"in context": "green", "compacted": "yellow", "lost branch": "red", "subagent": "dim"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT")
    add_targets(parser)
    meaning = parser.add_mutually_exclusive_group()
    meaning.add_argument(
        "-w", "--words", action="store_true", help="list the conversations that have all of these words, best first"
    )
    meaning.add_argument("-e", "--regex", action="store_true", help="TEXT is a regular expression")
    parser.add_argument("--project", default="", metavar="NAME", help="only projects whose name contains this")
    parser.add_argument("--role", default="", choices=get_args(Role))
    parser.add_argument("--since", default="", metavar="DATE", help="such as 7d, yesterday, tuesday or 2026-03-01")
    parser.add_argument("--until", default="", metavar="DATE", help="up to and including this local date or time")
    add_json(parser)


def run(options: Namespace) -> int:
    targets = Targets(environment_for(options), options.targets)
    query = Query(
        options.text, options.regex, options.project, options.role, start_of(options.since), end_of(options.until)
    )
    paths = list(targets)
    last = None
    with Progress("Searching") as progress:
        for hit in _by_words(paths, query) if options.words else search_on_all_cores(paths, query, progress.show):
            progress.hide()
            if isinstance(hit, str):
                targets.fail(hit)
                continue
            if options.json:
                output.print_json(hit_json(hit))
            else:
                _show(hit, first_in_file=last is None or last.path != hit.path)
            last = hit
    if last is None and not (options.json or targets.failed):
        output.print_error(f"no hit in {words.count(len(paths), 'session')}")
    if targets.failed:
        return 2
    return 1 if last is None else 0


def _by_words(paths: list[Path], query: Query) -> Iterator[Hit | str]:
    """Yield the best hits of each conversation whose prompts and replies have every word, as the finder does."""
    if not (terms := terms_in(query.text)):
        raise TipwatchError("nothing to search for")
    wanted = FinderQuery(terms, Period(query.since, query.until), query.project.lower(), query.role)
    conversations = (Conversation(SessionRow(str(path), 1.0, label=read_label(path))) for path in paths)
    failures: list[TipwatchError] = []
    matches = list(matches_by_content(candidates(conversations, wanted), wanted, WordSearch(), failures.append))
    yield from (hit for match in best_first(matches) if match.has_every_term for hit in match.hits)
    yield from map(str, failures)


def _show(hit: Hit, *, first_in_file: bool) -> None:
    if first_in_file:
        output.print_line((f"{hit.project} · {hit.title}", "bold"), (f"  {hit.path}", "dim"))
    where = (f"{hit.line:>8,}  {words.date_time(hit.time):>12}  {hit.role:<9}  ", "dim")
    output.print_line(
        where, (f"{hit.where:<11}  ", _STYLES[hit.where]), hit.before, (hit.match, "bold reverse"), hit.after
    )
