"""Whether a test, lint or build passed. It did only if its own exit status or its output shows so."""

import re
from typing import Literal, NamedTuple

from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.shell import without_text

CheckState = Literal["passed", "failed", "unknown"]

_CHECK = re.compile(
    r"(?:^|[;&|(\n]|\b(?:run|exec|npx|bunx|uvx)\b|-m\b)[ \t]{0,9}(?:(?:\w+=\S*|timeout \d+\w?|time) )*(?:\S{0,200}/)?"
    r"(?P<check>pytest|unittest|tox|mypy|pyright|ruff check|jest|vitest|tsc|eslint|golangci-lint run|rspec|ctest"
    r"|make(?= *(?:$|[;&|]|2>))|(?:npm|pnpm|yarn|bun|cargo|go|dotnet|mvn|gradlew?|mise|just|swift|make)(?: run)?"
    r" (?:test|check|build|lint|vet|verify|typecheck|clippy|quality))\b(?![./-])(?! +--(?:version|help|collect-only))"
)
# What runners and compilers say when they have failed.
_FAILURE = re.compile(
    r"^(?:--- )?FAIL(?:ED)?\b|^(?:npm )?ERR!|^panic:|^E {2,}\w|^error(?:\[\w+\]|: could not compile)|\berror TS\d"
    r"|\bERROR task failed|\*\*\* .*Error \d|BUILD FAILED|(?:exited|failed) with (?:exit )?code [1-9]"
    r"|(?<![\w.])(?<!Task )[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?|issues?)(?=[ ,.:()]|$)"
    r"|^\s*Failed: +[1-9]|^. fail [1-9]|tests failed$",
    re.MULTILINE,
)
# What a failure may look like, though tests that pass print such things too.
_SIGN_OF_TROUBLE = re.compile(
    r"^\W{0,8}(?:ERRORS?|fatal|Traceback)\b|\[ERROR\]|\b[Ee]rror:|: error\b|[✗✘✖❌]"
    r"|(?i:exit(?: code| status)?[:=] ?[1-9]|command (?:not found|failed)|no such file|no module named)",
    re.MULTILINE,
)
_SUCCESS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|^(?:OK|PASS)$|test result: ok"
    r"|BUILD SUCCESS|All checks passed|Success: no issues|\b0 issues\b|(?i:all tests passed)",
    re.MULTILINE,
)
# A runner that found nothing to run often exits 0. In a suite of many packages, some may have no tests.
_FOUND_NO_TESTS = re.compile(
    r"(?i:\bno tests? (?:files|found|ran|to run|were found))|\bRan 0 tests|(?<![\w.])0 (?:passed|passing|examples)\b"
)
_RAN_TESTS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)", re.MULTILINE
)
_NOT_FINISHED = re.compile(r"running in background|(?:moved|sent) to (?:the )?background|timed out|[Ii]nterrupted")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_REDIRECTION = re.compile(r"\d?>&\d|&>")
_ONLY_KEEPS_THE_END = re.compile(r"[^|]*(?:\| *(?:tail|tee|cat)\b[^|]*)*(?:\|\| *true)?\s*")
_OUTPUT_READ = 60_000  # characters at each end


class Check(NamedTuple):
    command: str
    state: CheckState


def check_in(session: Session, call: Call) -> Check | None:
    """None if the call ran no check."""
    if call.effect not in Effect.COMMANDS or call.outcome & Outcome.DENIED:
        return None
    use = session.tool_use(call)
    command = without_text(use.target)
    checks = list(_CHECK.finditer(command))
    if not checks:
        return None
    output = session.content(call.result).output
    output = _COLOURS.sub(
        "", output if len(output) < 2 * _OUTPUT_READ else output[:_OUTPUT_READ] + output[-_OUTPUT_READ:]
    )
    shown = _shown(command, checks)
    if call.result == NONE or use.arguments.get("run_in_background") or _NOT_FINISHED.search(output[:200]):
        return Check(shown, "unknown")
    after = _REDIRECTION.sub("", command[checks[0].start("check") :]).strip()
    return Check(shown, _state(after, output, succeeded=call.succeeded, is_alone=len(checks) == 1))


def _shown(command: str, checks: list[re.Match[str]]) -> str:
    """Only the checks of a compound command."""
    parts = []
    for check in checks:
        before = re.split(r"[;&|(\n]", command[: check.start("check")])[-1]
        parts.append((before + re.split(r"&&|[;\n]", command[check.start("check") :])[0]).strip())
    return "; ".join(dict.fromkeys(parts)).replace("''", "'…'")


def _state(command: str, output: str, *, succeeded: bool, is_alone: bool) -> CheckState:
    """`command` begins at the first check."""
    has_its_own_status = not re.search(r"[|;\n]|(?<!&)&(?!&)", command)
    if _FAILURE.search(output):
        # After `&&`, the failure may be a later command's.
        may_be_anothers = is_alone and "&&" in command and _SUCCESS.search(output)
        return "unknown" if may_be_anothers or (succeeded and has_its_own_status) else "failed"
    if not succeeded:
        return "failed" if has_its_own_status and "&&" not in command else "unknown"
    if _SIGN_OF_TROUBLE.search(output) or (_FOUND_NO_TESTS.search(output) and not _RAN_TESTS.search(output)):
        return "unknown"
    if has_its_own_status:
        return "passed"
    sees_the_end = _ONLY_KEEPS_THE_END.fullmatch(command) is not None
    return "passed" if is_alone and sees_the_end and _SUCCESS.search(output) else "unknown"
