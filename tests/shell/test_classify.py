import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipwatch.core.shell.classify import classify
from tipwatch.core.shell.effects import ANY_PROGRAM, NO_MORE_OPERANDS, TABLE
from tipwatch.core.shell.effects import ShellEffect as E
from tipwatch.core.shell.prefilter import possible_effects

PAGE = "https://wiki.example/pages/7"
# Each of these templates runs the command that replaces `{}`.
RUNS = [
    "{}",
    "A=1 B='x y' {}",
    "env -u A B=1 {}",
    "timeout -k 2 30 {}",
    "sudo -u app nice -n 5 {}",
    "uv run --with x {}",
    "bash -lc '{}'",
    "eval '{}'",
    "bash <<'EOF'\n{}\nEOF",
    "(cd app && {}) 2>&1 | tail -3",
    "for a in 1 2; do {}; done",
    "if true; then {}; fi",
    'echo "$({})"',
    "x=`{}`",
    "cat <<EOF\n$({})\nEOF",
    "cat <<'EOF' && {}\ntext\nEOF",
    "cat a | grep b | head -3\necho\n{} 2>&1 | tail -5",
]
# Each of these templates mentions a command without running it.
MENTIONS = ["echo '{}'", 'grep "a; {}" x', "true # {}", "cat <<'EOF'\n{}\n$({})\nEOF", "{} --dry-run", "{} --help"]


def effects(line):
    return classify(line).effects & ~E.UNLISTED


@pytest.mark.parametrize("form", RUNS)
def test_a_command_is_found_however_it_is_run(form):
    assert effects(form.replace("{}", "git push")) == E.PUSH


@pytest.mark.parametrize("form", MENTIONS)
def test_a_command_that_is_only_mentioned_has_no_effect(form):
    assert effects(form.replace("{}", "git push")) == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rm a.py && git commit -am tidy", E.DELETES_FILES | E.COMMIT),
        ("GH_REPO=o/r gh pr create --fill", E.FORGE_POST),
        ("gh -R o/r pr create", E.FORGE_POST),
        ("git -C push -c a=b --no-pager commit -n", E.COMMIT),
        ("git --no-pager stash push", E.WRITES_ANY_FILE | E.DISCARDS_EDITS),
        ("git log --grep push --format=%s", 0),
        ("git push -n", 0),
        ("git stash list", 0),
        ('/usr/bin/g"it" pu\\sh', E.PUSH),
        ("GIT=/usr/bin/git; $GIT push", E.PUSH),
        ("kubectl -n prod apply -f a.yaml", E.DEPLOY),
        ("kubectl apply --dry-run=client -f a.yaml", 0),
        ("fly deploy", E.DEPLOY),
        ("cd deploy", 0),
        ("rm deploy", E.DELETES_FILES),
        ("make -C deploy lint", E.CHECK),
        ("make -j4", E.CHECK),
        ("make clean", 0),
        ("bun run test:unit", E.CHECK),
        ("python3 -m pytest -q", E.CHECK),
        ("npx eslint src --fix", E.CHECK | E.WRITES_ANY_FILE),
        ("ruff format --check .", 0),
        ("sed -n 1p a.py 2>/dev/null >&2", 0),
        ("sed -Ei.bak s/a/b/ a.py", E.WRITES_FILES),
        ("echo a >> a.py", E.WRITES_FILES),
        (r"find . -name '*.pyc' -exec rm {} \;", E.DELETES_FILES),
        ("command -v rm", 0),
        (f"curl -f {PAGE}", E.READS_REMOTE),
        (f"curl -fsSL -H 'X: -d' {PAGE}", E.READS_REMOTE),
        (f"curl -G -d q=1 {PAGE}", E.READS_REMOTE),
        (f"curl -I {PAGE}", 0),
        (f"curl -sd a=1 {PAGE}", E.WEB_WRITE),
        (f"curl -sXPUT -d @a {PAGE}", E.WEB_WRITE | E.REPLACES_REMOTE),
        (f"curl -T a {PAGE}", E.WEB_WRITE | E.REPLACES_REMOTE),
        ("curl -d a=1 http://localhost:3000/x", 0),
        ("gh api repos/o/r/issues -f title=x", E.WEB_WRITE),
        ("gh api graphql -f query='query { a }'", 0),
        ("gh api graphql -f query='mutation { a }'", E.WEB_WRITE),
    ],
)
def test_effects(line, expected):
    assert effects(line) == expected
    assert not expected & ~possible_effects(line)


@pytest.mark.parametrize(
    "line", ["echo 'unclosed", "if then fi (", "$RUN it", "cat x | sh", "(" * 5000 + "a" + ")" * 5000]
)
def test_what_cannot_be_parsed_is_unknown(line):
    assert effects(line) == E.UNKNOWN


def test_powershell_is_always_unknown():
    assert classify("Remove-Item a.py", is_powershell=True).effects & E.UNKNOWN
    assert classify("git push", is_powershell=True).effects == E.UNKNOWN | E.PUSH


def test_changed_paths_follow_cd_and_variables():
    line = classify("D=src; cd app && cp a.py $D/b.py; (cd lib; rm -f c.py); rm $OTHER")
    changed = [(c.syntax.directory, c.changed_paths, c.syntax.is_literal) for c in line.having(E.CHANGES_FILES)]
    assert changed == [("app", ("src/b.py",), True), ("app/lib", ("c.py",), True), ("app", ("$OTHER",), False)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd a; pytest 2>&1 && echo ok", True),
        ("bash -c 'pytest'", True),
        ("pytest | tail", False),
        ("pytest\necho done", False),
        ("pytest &", False),
        ("true || pytest", False),
        ("echo $(pytest)", False),
        ("! pytest", False),
        ("pytest <<EOF | tail\nx\nEOF", False),
    ],
)
def test_whether_a_command_sets_the_exit_status(line, expected):
    (check,) = classify(line).having(E.CHECK)
    assert check.syntax.sets_exit_status is expected


@st.composite
def commands_of_the_table(draw):
    parts = [draw(st.sampled_from(part.split("|"))) for part in draw(st.sampled_from(list(TABLE))).split()]
    words = ["tool" if part == ANY_PROGRAM else part for part in parts if part != NO_MORE_OPERANDS]
    words += draw(st.lists(st.sampled_from([PAGE, "-X", "put", "-d", "-sT", "a.py", "--fix", "7"]), max_size=4))
    disguises = st.sampled_from(["{}{}", '"{}"{}', '{}""{}', "{}\\{}"])
    return " ".join(word if word == ">" else draw(disguises).format(word[:-1], word[-1]) for word in words)


@given(st.lists(st.tuples(st.sampled_from(RUNS), commands_of_the_table()), min_size=1, max_size=6))
def test_the_prefilter_never_misses_what_the_parser_finds(commands):
    for form, command in commands:
        line = form.replace("{}", command)
        assert not effects(line) & ~E.UNKNOWN & ~possible_effects(line), line


@given(st.text("ab \n'\"\\$(){}<>|&;#`=-\0\ud800E", max_size=40))
def test_any_text_can_be_classified(line):
    assert not effects(line) & ~E.UNKNOWN & ~possible_effects(line)
