"""Recognises the signs of success and failure in what a test runner, linter or compiler printed."""

import re
from functools import cached_property
from itertools import takewhile

from ..redact.text import MASK, masked

_FAILURE = re.compile(
    r"^(?:--- )?FAIL(?:ED)?\b|^(?:npm )?ERR!|^panic:|^E {2,}\w|^error(?:\[\w+\]|: could not compile)|\berror TS\d"
    r"|\bERROR task failed|\*\*\* .*Error \d|BUILD FAILED|(?:[Ee]xited|failed) with (?:exit )?code [1-9]"
    r"|(?<![\w.])(?<!Task )(?<!Item )(?<!Step )(?<!Job )(?<!ttempt )"  # "Step 3 failed" counts nothing.
    r"[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?|issues?)(?=[ ,.:()]|$)"
    r"|^[ \t]*Failed: +[1-9]|^. fail [1-9]|tests failed$|^\[warn\] Code style issues",
    re.MULTILINE,
)
# Output that suggests a failure, but that passing tests may also print.
_POSSIBLE_FAILURE = re.compile(
    r"^\W{0,8}(?:ERRORS?|fatal|Traceback|npm error)\b|\[ERROR\]|\b[Ee]rror:|: error\b|[✗✘✖❌]|^ *× "
    r"|^(?:vet: )?[\w./-]+\.\w+:\d+:\d+(?:: (?!warning|note)| lint/)"  # a compiler's or a linter's message
    r"|(?i:exit(?: code| status)?[:=] ?[1-9]|command (?:not found|failed)|no such file|no module named)"
    r"|Segmentation fault|core dumped|^Killed\b|^[\w./-]+\.go$",  # gofmt -l lists the files to change, and exits 0.
    re.MULTILINE,
)
_FAILURE_WORD = re.compile(r"(?i)(?<!\b0 )(?<!no )(?<![-/.])\b(?:errors?|fail(?:s|ed|ures?)?)\b(?![-/]|\W{1,4}0\b)")
_UNFORMATTED_FILE = re.compile(r"^[\w./-]+\.go$", re.MULTILINE)
_SUCCESS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|^(?:OK|PASS)$|test result: ok"
    r"|BUILD SUCCESS|Success: no issues|\b0 issues\b|(?i:all (?:tests|checks) passed(?!,? (?:except|but)))",
    re.MULTILINE,
)
# A script may run more steps after these summaries, so they count only at the end of the output.
_CLOSING_SUCCESS = re.compile(
    r"(?:Summary: 0 error\(s\)|All matched files use Prettier code style!"
    r"|(?m:^)\W{0,4}All [\w ]{1,50} (?:passed(?: validation)?|valid)!?"
    r"|Checked [1-9]\d* files? in \S+ No fixes applied\.|\b([1-9]\d*) successful, \1 total\nCached:.*\nTime:.*"
    r"|\n0 fail\n(?:.*\n)?Ran [1-9].*|\b[1-9]\d* passed in [\d.]+s\W*|\nPASS\nok\s.*)\Z"
)
_COUNTS = re.compile(r"^0 fail|^Failed: +0|^Cached: |\b(\d+) successful, \1 total|(?i:exit(?: code| status)?[:=] ?0\b)")
# A runner that found nothing to run often exits 0. In a suite of many packages, some may have no tests.
_FOUND_NO_TESTS = re.compile(
    r"(?i:\bno tests? (?:files|found|ran|to run|were found)|^\W{0,12}skipping\b.*\b(?:tests?|checks?|build|lint)\b)"
    r"|did not match any test files|\bRan 0 tests|(?<![\w.])0 (?:passed|passing|examples)\b",
    re.MULTILINE,
)
_RAN_TESTS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)", re.MULTILINE
)
_NOT_STARTED = re.compile(
    r"(?:Exit code \d+\n)?.{0,100}(?:command not found|unrecognized subcommand|: No module named \w|[Mm]issing script)"
)
# What package managers and hook managers print as they start a check.
_STARTS_A_CHECK = re.compile(
    r"^(?:> \S+@\S+|\$ (?:\S+ ){0,2}) ?(?:\w+:)?(?:test|lint|check|tsc)\b|^All matched files use Prettier"
    r"|Running tasks for staged files|\.{10}(?:Passed|Failed)$",
    re.MULTILINE,
)
_STARTS_TESTS = re.compile(r"(?m)^(?:> \S+@\S+|\$ (?:\S+ ){0,2}) ?test\b|(?i:tests?\)?\.{5,}Passed$)")
_COMMIT_LINE = re.compile(r"(?m)^(?:\[[^\]\n]* )?[0-9a-f]{7,40}\]? .*")
_TERMINAL_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_CLIENT_REMARKS = ("Shell cwd was reset", "(Bash completed with no output)", "</persisted-output>", "[result-id: ")
_MAX_USAGE_ERROR_CHARS = 500
_MAX_QUOTED_WHOLE_CHARS = 240
_SUMMARY_LINES = 3
_CLOSING_LINES = 8
_CLOSING_CHARS = 4000
_SCANNED_CHARS = 60_000  # Only this much of each end of a long output is scanned.


class CheckOutput:
    def __init__(self, output: str, *, lists_unformatted_files: bool = False) -> None:
        if len(output) >= 2 * _SCANNED_CHARS:
            output = output[:_SCANNED_CHARS] + output[-_SCANNED_CHARS:]
        self.text = _TERMINAL_CODES.sub("", output)
        self.is_truncated = output.startswith("<persisted-output>")  # Only its start is in the transcript.
        self._lists_unformatted_files = lists_unformatted_files

    @cached_property
    def _quotable(self) -> str:
        """The whole text with secrets masked. A line on its own may have lost the label that marks it as a secret."""
        return masked(self.text)

    @cached_property
    def failure(self) -> str:
        return self._line_with(_FAILURE)

    @cached_property
    def unformatted_file(self) -> str:
        return self._line_with(_UNFORMATTED_FILE) if self._lists_unformatted_files else ""

    @cached_property
    def possible_failure(self) -> str:
        return self.unformatted_file or self._line_with(_POSSIBLE_FAILURE)

    @cached_property
    def last_lines(self) -> list[str]:
        lines = (line.strip() for line in self._quotable[-_CLOSING_CHARS:].split("\n") if re.search(r"\w", line))
        return [line for line in lines if not line.startswith(_CLIENT_REMARKS)]

    @property
    def has_success(self) -> bool:
        return bool(_SUCCESS.search(self.text)) or self.ends_in_success

    @property
    def ends_in_success(self) -> bool:
        return not self.is_truncated and bool(_CLOSING_SUCCESS.search("\n".join(self.last_lines)))

    @property
    def mentions_failure(self) -> bool:
        """Whether a word such as "error" comes near the end and after any success, other than in a count of zero."""
        closing = takewhile(lambda line: not _SUCCESS.search(line), reversed(self.last_lines[-_CLOSING_LINES:]))
        return any(map(_FAILURE_WORD.search, closing))

    @property
    def has_no_tests(self) -> bool:
        return bool(_FOUND_NO_TESTS.search(self.text)) and not _RAN_TESTS.search(self.text)

    @property
    def is_runner_missing(self) -> bool:
        return len(self.text) < _MAX_USAGE_ERROR_CHARS and bool(_NOT_STARTED.match(self.text)) and not self.has_success

    @property
    def shows_a_check(self) -> bool:
        """Whether a command that is no check itself, such as `git commit`, printed the output of one."""
        return bool(_STARTS_A_CHECK.search(self.text)) or self.shows_tests

    @property
    def shows_tests(self) -> bool:
        without_commits = _COMMIT_LINE.sub("", self.text)  # A commit's subject may count tests.
        return any(pattern.search(without_commits) for pattern in (_STARTS_TESTS, _RAN_TESTS))

    @property
    def summary(self) -> str:
        """The last few lines that count passes and failures, on one line."""
        return " … ".join([line for line in self.last_lines if _is_summary(line)][-_SUMMARY_LINES:])

    @property
    def ending(self) -> str:
        """A short output whole, or else its last line after the runner's summary, on one line."""
        if self.is_truncated or not self.last_lines:
            return ""
        if len(self.text) <= _MAX_QUOTED_WHOLE_CHARS:
            return " … ".join(self.last_lines)
        *earlier, last = self.last_lines
        return " … ".join([*[line for line in earlier if _is_summary(line)][-2:], last])

    def _line_with(self, pattern: re.Pattern[str]) -> str:
        found = pattern.search(self._quotable)
        if found is None:
            return MASK if pattern.search(self.text) else ""
        position = found.end() - len(found[0].lstrip())  # The match may begin with the line breaks before it.
        line = self._quotable[self._quotable.rfind("\n", 0, position) + 1 :].partition("\n")[0]
        return line.strip() or found[0].strip()


def _is_summary(line: str) -> bool:
    return any(pattern.search(line) for pattern in (_FAILURE, _SUCCESS, _COUNTS, _CLOSING_SUCCESS))
