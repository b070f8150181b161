from collections.abc import Iterator
from itertools import groupby

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..transcript.entry import AccountProblem
from .rule import Finding, Rule

_RECENT_SECONDS = 3600
_FIXING_COMMANDS = ("login", "model", "extra-usage", "usage-credits", "upgrade")
_REMEDIES: dict[AccountProblem, str] = {
    "login": "Run /login in that session. If you use an API key or a gateway, check the key that it was started with.",
    "billing": "Add credit or turn on extra usage, or use /model to choose a model and window that your plan has.",
    "access": "Use /model to choose a model that your account can use, or ask your administrator for access.",
}


def find(analysis: Analysis) -> Iterator[Finding]:
    index, tree = analysis.index, analysis.tree
    failed = [row for row, failure in index.failures.items() if failure.account_problem and tree.depth[row]]
    for last_reply, run in groupby(failed, tree.reply.__getitem__):
        rows = list({tree.opener[row]: row for row in run}.values())  # one row per prompt
        last = rows[-1]
        is_answered = index.requests.first_from(last) < len(index.requests)
        if len(rows) < 2 and (last_reply != NONE or is_answered):
            continue
        problem = index.failures[last].account_problem or "access"
        may_be_fixed = any(row > last and name in _FIXING_COMMANDS for row, name in index.commands.items())
        is_current = bool(analysis.inputs.processes) or analysis.inputs.clock.is_before(
            index.time[last] + _RECENT_SECONDS
        )
        prompts = f"{words.count(len(rows), 'prompt')} in a row" if rows[1:] else "The only prompt"
        yield Finding(
            rows[0],
            "REQUESTS ARE FAILING" if is_current and rows[1:] else "Its last requests failed",
            f"{prompts} failed, and waiting will not help: {{error}}",
            {
                "error": analysis.session.preview(last),
                "problem": problem,
                "prompts": len(rows),
                "last_line": index.line[last],
            },
            active=not is_answered and not may_be_fixed,
            only_notice=not (is_current and rows[1:]),
            remedy=_REMEDIES[problem],
            show_under_verdict=not (is_current and rows[1:]),
        )


RULE = Rule(
    "requests-failing",
    "warning",
    expected="The account may make the requests that the session sends.",
    description="Two prompts in a row failed on login, billing or access. It is a warning while the session is open "
    "or its last failure is under an hour old. Otherwise it is a notice, as it is when a session's only prompt failed. "
    "Usage limits, overload and network errors do not count, because waiting cures them.",
    impact="Nothing gets done until the account is put right. A script or a scheduled task keeps failing unseen.",
    remedy="The finding quotes Claude Code's error. Log in again, add credit, or choose a model that you may use.",
    find=find,
    affects_whole_session=True,
)
