"""Describes the project's git repository as it is now, and where the session's commits are in it."""

from collections.abc import Iterator

from .. import words
from ..model.workspace import GitState, Workspace
from ..recovery.outcomes import SideEffect
from ..redact.text import code_span, excerpt
from .wording import format_paths

_MAX_COMMITS = 8


def describe_repository(
    workspace: Workspace, git: GitState, commits: list[SideEffect], recorded_branch: str
) -> Iterator[str]:
    yield "From the project's git repository, as it is now:\n"
    branch = f"On branch {code_span(excerpt(git.branch))}." if git.branch else "No branch is checked out."
    is_other = recorded_branch and recorded_branch != git.branch
    yield f"- {branch}" + (f" The session ended on {code_span(excerpt(recorded_branch))}." if is_other else "")
    yield f"- Uncommitted: {format_paths(git.uncommitted, 8)}." if git.uncommitted else "- Nothing is uncommitted."
    if git.unpushed is None:
        yield "- Nothing is known to be pushed: there is no remote, or no commit."
    else:
        unpushed = words.count(git.unpushed, "commit is", "commits are") if git.unpushed else "No commit is"
        yield f"- {unpushed} unpushed on this branch, as of the last fetch."
    known = [each for each in commits if each.commit and each.state not in ("amended", "reset")]
    if len(known) > _MAX_COMMITS:
        yield f"- The last {_MAX_COMMITS} of the session's {len(known)} commits:"
    for commit in known[-_MAX_COMMITS:]:
        yield f"- Commit {code_span(excerpt(commit.what, 90))} {_place_of(workspace, commit.commit, git.branch)}."


def _place_of(workspace: Workspace, commit: str, branch: str) -> str:
    if not workspace.has_commit(commit):
        return "is not in this repository"
    refs = workspace.refs_containing(commit)
    if not refs:
        return "is on no branch: it was amended, rebased, squashed or dropped"
    where = "is on this branch" if f"refs/heads/{branch}" in refs else "is not on this branch"
    return f"{where}, and {'is' if any(ref.startswith('refs/remotes/') for ref in refs) else 'is not'} pushed"
