"""Says what the model last saw of continuous integration, and whether that leaves the last push unconfirmed."""

import re
from collections.abc import Iterator

from ..model.background import background_run
from ..model.session import Session
from ..model.turns import was_run
from ..model.user_words import UserWords
from ..reader.columns import NONE
from ..recovery.outcomes import MAY_STAND, SideEffect
from ..redact.text import quotation
from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.content import text_in
from ..transcript.entry import Call
from .last_reports import LastReports, Report
from .wording import line_of, quote_ending

_MAX_QUOTED_CHARS = 400
_ASKS_FOR_CI = re.compile(r"\bgh (?:pr checks|run (?:view|watch|list))|statusCheckRollup|check-runs")
_JOB = re.compile(r"(?m)^([^\t\n]+)\t(pass|fail|pending|skipping|cancel)\t")
_TABLE_START = "Refreshing checks status"  # With --watch, the table is printed again after each of these.
_GREEN_STATES = ("pass", "skipping")
_NOT_GREEN = re.compile(r"(?im)\b(?:failure|pending|in_progress|queued|no checks reported)\b|^X |\AExit code")
_ENDS_A_PULL_REQUEST = re.compile(r"\b[pm]r (?:merge|close)\b|(?i:^(?:I (?:\w+ )?)?merged\b)")


class ContinuousIntegration:
    def __init__(self, session: Session, calls: list[Call], reports: LastReports, last_push: int) -> None:
        self._session = session
        self._calls = calls
        self._reports = reports
        self._last_push = last_push
        self._read: Report | None = None  # Only the last one counts, as a job may have ended since an earlier one.
        self._has_problem = False
        for call, line, output in reports.newest_first(NONE):
            if reads := line.having(ShellEffect.READS_CI):
                text, self._has_problem = self._interpret(call, reads[-1], output)
                self._read = Report(call.row, reads[-1], text)
                break

    def lines(self) -> Iterator[str]:
        if read := self._read:
            later = ", and a push came after it" * (self._last_push > read.row)
            later += ", and it may have seen later results" * self._is_asked_for_after(read.row)
            yield f"- The model read CI with {self._reports.name(read)}{later}. {read.text}".rstrip()

    def unconfirmed_push(self, said: list[UserWords], effects: list[SideEffect]) -> str:
        """Name the last push if CI matters to the session, and it was not read afterwards or was not green.

        `said` is the latest request, and all that the user said after it.
        """
        push = self._last_push
        read = self._read.row if self._read else NONE
        is_relevant = push != NONE and (self._read or any(re.search(r"\bCI\b", each.text) for each in said))
        later = [each.what for each in effects if each.row > push and each.state in MAY_STAND]
        later += [each.text for each in said if each.row > push]
        if not is_relevant or any(map(_ENDS_A_PULL_REQUEST.search, later)) or self._is_asked_for_after(max(push, read)):
            return ""
        return f"the push on {line_of(self._session, push)}" if read < push or self._has_problem else ""

    def _interpret(self, call: Call, command: Command, output: str) -> tuple[str, bool]:
        """Return a quotation of what a command printed, and whether a job had failed or was still running."""
        if background := background_run(self._session, call):
            return "It ran in the background, so its output is not quoted here.", background.exit_status != 0
        if any(word.startswith("--log") for word in command.arguments) or not output.strip():
            return "", "--log-failed" in command.arguments and bool(output.strip())
        if jobs := _JOB.findall(output.rpartition(_TABLE_START)[2]):
            jobs = sorted(dict.fromkeys(jobs), key=lambda job: job[1] in _GREEN_STATES)
            listed = quotation(", ".join(f"{name}: {state}" for name, state in jobs), _MAX_QUOTED_CHARS)
            return f"At that time it listed {listed}", jobs[0][1] not in _GREEN_STATES
        if "list" in command.subcommands:  # The newest run comes first.
            newest = output.partition("\n")[0][:_MAX_QUOTED_CHARS]
            return f"The output begins: {quotation(output, _MAX_QUOTED_CHARS)}", bool(_NOT_GREEN.search(newest))
        has_problem = not call.succeeded or bool(_NOT_GREEN.search(output[-_MAX_QUOTED_CHARS:]))
        return f"The output ends: {quote_ending(output, _MAX_QUOTED_CHARS)}", has_problem

    def _is_asked_for_after(self, row: int) -> bool:
        """Return whether a later call asks for CI results in a way whose output is not read here, as a monitor does."""
        later = (call for call in self._calls if call.row > row and was_run(self._session, call))
        return any(_ASKS_FOR_CI.search(text_in(self._session.tool_use(call).arguments, "command")) for call in later)
