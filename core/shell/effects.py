"""The table of what shell commands do. To teach tipwatch a new command, add one row to `TABLE`.

The hook imports this module before every tool call, so it must import nothing slow.
"""

from typing import Final


class ShellEffect:
    """Bit flags for what a command does. A command can have several, and a harmless one has none."""

    UNKNOWN: Final = 1 << 0  # The command could not be parsed, so it may do anything.
    UNLISTED: Final = 1 << 1  # The command has no row in the table.
    DRY_RUN: Final = 1 << 2  # A row with this flag cancels the command's other rows.
    CHECK: Final = 1 << 3  # It runs tests, a linter or a build.

    WRITES_FILES: Final = 1 << 4  # It changes the files that its operands name.
    WRITES_LAST_FILE: Final = 1 << 5  # It changes only the file that its last operand names.
    DELETES_FILES: Final = 1 << 6
    WRITES_ANY_FILE: Final = 1 << 7  # It can change files that it does not name.

    COMMIT: Final = 1 << 8
    PUSH: Final = 1 << 9
    FORGE_POST: Final = 1 << 10  # It opens, merges or comments on a pull request or an issue.
    FORGE_EDIT: Final = 1 << 11  # It changes a pull request or an issue in a way that is safe to repeat.
    DEPLOY: Final = 1 << 12  # It releases, deploys or migrates.
    WEB_WRITE: Final = 1 << 13  # It makes any other change on a server.

    HTTP: Final = 1 << 14  # The request's method decides its effects; see http.py.
    READS_REMOTE: Final = 1 << 15  # It shows the body of a page, an issue or a pull request.
    REPLACES_REMOTE: Final = 1 << 16  # It replaces that whole body without passing a version.

    DISCARDS_EDITS: Final = 1 << 17  # It resets files to a committed state; see model/discards.py.
    REWRITES_COMMITS: Final = 1 << 18  # It may take commits off the current branch, or make them from others.
    READS_CI: Final = 1 << 19  # It shows the results of continuous integration.

    CHANGES_FILES: Final = WRITES_FILES | WRITES_LAST_FILE | DELETES_FILES | WRITES_ANY_FILE
    NOT_REPEATABLE: Final = COMMIT | PUSH | FORGE_POST | DEPLOY
    EXTERNAL: Final = NOT_REPEATABLE | FORGE_EDIT | WEB_WRITE
    REMOTE_ACCESS: Final = READS_REMOTE | REPLACES_REMOTE


ANY_PROGRAM = "*"
NO_MORE_OPERANDS = "$"
REDIRECT = ">"
OWN_CHECK = "<own-check>"  # Stands for a project's own test or lint script; see scripts.py.

_HARMLESS = 0
_PACKAGE_MANAGERS = "npm|pnpm|yarn|bun"
_SCRIPT_RUNNERS = f"{_PACKAGE_MANAGERS}|mise|turbo|nx|deno|composer|hatch"
_TASK_RUNNERS = f"{_SCRIPT_RUNNERS}|make|just|task|cargo|go|dotnet|mvn|mvnw|gradle|gradlew|swift|mix|rake|bazel|flutter"
_CHECKERS = (
    "pytest|unittest|tox|nox|mypy|pyright|flake8|pylint|jest|vitest|mocha|ava|tsc|vue-tsc|eslint|oxlint|stylelint|rspec"
    "|rubocop|phpunit|phpstan|ctest|bats|staticcheck|shellcheck|actionlint|markdownlint|markdownlint-cli2|yamllint"
)
# A project's own script or task is a check if its name has one of the first words and none of the second.
CHECK_WORDS = ("test", "tests", "spec", "e2e", "lint", "check", "typecheck", "validate", "verify")
NOT_CHECK_WORDS = ("setup", "seed", "generate", "create", "update", "clean", "start", "server", "watch", "fix", "tmp")
_CHECK_TASKS = f"test|check|build|lint|vet|verify|typecheck|clippy|quality|{_CHECKERS}"
_FORMATTERS = "black|isort|rustfmt|autopep8"

# A pattern is a program, then its subcommands, then at most one option that must be present. `|` separates
# alternatives. A command gets the effects of every row that it matches. A program that has a row with its name alone
# has no subcommands, so `rm deploy` does not match "* deploy". If that row is harmless, no ANY_PROGRAM row applies.
TABLE: dict[str, int] = {
    # Commands that change nothing.
    "echo|printf|cat|head|tail|less|grep|rg|ag|ls|tree|wc|cut|tr|jq|diff|cmp|comm|stat|file|du|od|xxd": _HARMLESS,
    "cd|pwd|true|false|test|sleep|date|which|basename|dirname|realpath|mkdir|sed|sort|uniq|find|fd": _HARMLESS,
    "git add|status|diff|log|show|branch|blame|grep|fetch|rev-parse|ls-files|check-ignore": _HARMLESS,
    # Dry runs. `--dry-run`, `--help` and `--version` need no row.
    "git push|clean|rm|mv -n": ShellEffect.DRY_RUN,
    "git apply --check|--stat|--cached": ShellEffect.DRY_RUN,
    "git rm --cached": ShellEffect.DRY_RUN,
    "git stash list|show": ShellEffect.DRY_RUN,
    "make|rsync -n": ShellEffect.DRY_RUN,
    "pytest --collect-only|--co": ShellEffect.DRY_RUN,
    f"{_FORMATTERS} --check|--diff": ShellEffect.DRY_RUN,
    "ruff|cargo|deno|terraform fmt|format --check|--diff|-check": ShellEffect.DRY_RUN,
    # Tests, linters and builds.
    _CHECKERS: ShellEffect.CHECK,
    "ruff check": ShellEffect.CHECK,
    "golangci-lint|pre-commit|cypress run": ShellEffect.CHECK,
    "biome check|lint|ci": ShellEffect.CHECK,
    "playwright|xcodebuild test": ShellEffect.CHECK,
    "astro|next|vite build|check|lint": ShellEffect.CHECK,
    "prettier --check": ShellEffect.CHECK,
    "node --test": ShellEffect.CHECK,
    OWN_CHECK: ShellEffect.CHECK | ShellEffect.UNLISTED,
    f"make {NO_MORE_OPERANDS}": ShellEffect.CHECK,
    f"{_TASK_RUNNERS} {_CHECK_TASKS}": ShellEffect.CHECK,
    f"{_SCRIPT_RUNNERS} run {_CHECK_TASKS}": ShellEffect.CHECK,
    # Local files.
    f"{REDIRECT}|tee|truncate": ShellEffect.WRITES_FILES,
    "sed|perl -i|--in-place": ShellEffect.WRITES_FILES,
    "gofmt|goimports|gofumpt -w": ShellEffect.WRITES_FILES,
    "gofmt|goimports|gofumpt -l": ShellEffect.CHECK,
    "sort -o": ShellEffect.WRITES_FILES,
    "cp|ln|install|rsync": ShellEffect.WRITES_LAST_FILE,
    "rm|unlink|trash": ShellEffect.DELETES_FILES,
    "git rm": ShellEffect.DELETES_FILES,
    "mv": ShellEffect.WRITES_FILES,
    "git mv": ShellEffect.WRITES_FILES,
    "git checkout|restore|stash|clean": ShellEffect.WRITES_ANY_FILE | ShellEffect.DISCARDS_EDITS,
    "git reset --hard": ShellEffect.DISCARDS_EDITS,
    "git reset --hard|--merge|--keep": ShellEffect.WRITES_ANY_FILE,
    "git reset|rebase|filter-branch|filter-repo|cherry-pick|revert": ShellEffect.REWRITES_COMMITS,
    "git pull -r|--rebase": ShellEffect.REWRITES_COMMITS,
    "git switch": ShellEffect.WRITES_ANY_FILE,
    "git switch -f|--force|--discard-changes": ShellEffect.DISCARDS_EDITS,
    "git pull|merge|rebase|apply|am|revert|cherry-pick": ShellEffect.WRITES_ANY_FILE,
    "gh|glab pr|mr checkout": ShellEffect.WRITES_ANY_FILE,
    "find -delete": ShellEffect.WRITES_ANY_FILE,
    f"patch|{_FORMATTERS}": ShellEffect.WRITES_ANY_FILE,
    f"{ANY_PROGRAM} fmt|format": ShellEffect.WRITES_ANY_FILE,
    f"{ANY_PROGRAM} --fix|--write": ShellEffect.WRITES_ANY_FILE,
    f"{_PACKAGE_MANAGERS}|mise run fmt|format": ShellEffect.WRITES_ANY_FILE,
    # Side effects outside the working files.
    "git commit": ShellEffect.COMMIT,
    "git push": ShellEffect.PUSH,
    "gh|glab pr|mr|issue create|comment|merge": ShellEffect.FORGE_POST,
    "gh|glab pr|mr|issue edit|update|close|reopen|review|ready": ShellEffect.FORGE_EDIT,
    "gh|glab release create|edit|delete|upload": ShellEffect.DEPLOY,
    f"{_PACKAGE_MANAGERS}|cargo|uv|poetry publish": ShellEffect.DEPLOY,
    "twine upload": ShellEffect.DEPLOY,
    "docker push": ShellEffect.DEPLOY,
    "kubectl apply|delete": ShellEffect.DEPLOY,
    "helm install|upgrade": ShellEffect.DEPLOY,
    "terraform apply|destroy": ShellEffect.DEPLOY,
    "pulumi up": ShellEffect.DEPLOY,
    "vercel --prod": ShellEffect.DEPLOY,
    f"{ANY_PROGRAM} deploy": ShellEffect.DEPLOY,
    f"{_PACKAGE_MANAGERS}|mise run deploy": ShellEffect.DEPLOY,
    "ssh|scp|sftp|ping": ShellEffect.UNLISTED,  # Their first operand is a host, which may be called "deploy".
    "gh workflow run": ShellEffect.WEB_WRITE,
    "gh run rerun": ShellEffect.WEB_WRITE,
    "gh repo|gist|label|secret|variable create|edit|delete|set": ShellEffect.WEB_WRITE,
    # Continuous integration.
    "gh pr checks": ShellEffect.READS_CI,
    "gh run list|view|watch": ShellEffect.READS_CI,
    "glab ci list|status|view": ShellEffect.READS_CI,
    # Remote resources that can be read, and later overwritten from that stale read.
    "curl": ShellEffect.HTTP,
    "gh|glab api": ShellEffect.HTTP,
    "gh|glab pr|mr|issue view": ShellEffect.READS_REMOTE,
    "gh|glab pr|mr|issue edit|update -b|-F|-d|--body|--body-file|--description": ShellEffect.REPLACES_REMOTE,
}
