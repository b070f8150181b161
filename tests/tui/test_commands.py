import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.builder import DAY, PROGRAM, ROOT, Transcript, not_on_windows, run, run_json, write_settings
from tests.rules.examples import EXAMPLES
from tipwatch.core.check.settings_file import load_settings
from tipwatch.tui import cli
from tipwatch.tui.cli import check, commands

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob(".github/*.md")]


def test_check_gives_the_contracts_json(t):
    t.jump()
    report = run_json("check", t.save())
    (session,) = report["sessions"]
    assert report["schema"] == 1
    assert session["session_id"] == t.session_id
    assert session["lines"] == 14
    assert session["verdict"] == "alarm"
    assert session["tip"] == {"line": 14, "uuid": t.tip}
    assert session["context"]["window"] == 200_000
    assert {"rule", "level", "line", "active", "message", "evidence"} <= session["findings"][-1].keys()


def test_check_exits_by_what_is_active(t):
    t.turns()
    assert run("check", t.save()).returncode == 0
    t.jump()
    done = run("check", t.save())
    assert done.returncode == 1
    assert "3 turns are no longer in context" in done.stdout
    assert run("check", "--acknowledge").returncode == 0
    assert run("check").returncode == 0


def test_a_bad_target_gets_one_line_and_the_others_are_still_checked(t):
    t.turns()
    done = run("check", "missing.jsonl", t.save(), "nosuchid")
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 2
    assert "missing.jsonl: no such file" in done.stderr
    assert "Healthy" in done.stdout


def test_many_sessions_make_a_table_with_each_remedy_once(t):
    sessions = {}
    for seed, (rule, days) in enumerate([("resume-risk", 1), ("tip-jump", 3), ("tip-jump", 2), ("rewind", 1)]):
        sessions[seed] = session = Transcript(t.folder, seed)
        EXAMPLES[rule](session, fault=True)
        session.save(age=days * DAY)
    said = run("check").stdout
    assert re.findall(r"\d \w{3} \d\d:\d\d  (\w{8})", said) == [sessions[seed].session_id[:8] for seed in (2, 1, 0)]
    assert said.count("Stop prompting") == 1
    assert said.count("Do not resume") == 1
    assert "4 sessions: 2 with an alarm, 1 with a warning, 1 healthy." in said
    predicted = run("predict").stdout
    assert sessions[3].session_id[:8] not in predicted
    assert "4 sessions: 1 would lose turns, 2 to repair first, 1 safe." in predicted


@not_on_windows("it has no such pipes")
def test_force_writes_through_a_link_and_replaces_no_pipe(t, tmp_path):
    t.turns()
    original = t.save().read_bytes()
    (tmp_path / "real.md").write_text("old")
    (tmp_path / "link.md").symlink_to("real.md")
    (tmp_path / "trap.md").symlink_to(t.path)
    os.mkfifo(tmp_path / "pipe")
    assert run("handoff", "--out", "link.md", "--force").returncode == 0
    assert run("handoff", "--out", "trap.md", "--force").returncode == 2
    assert run("handoff", "--out", "pipe", "--force").returncode == 2
    assert (tmp_path / "link.md").is_symlink()
    assert (tmp_path / "real.md").read_text().startswith("# Handoff")
    assert (tmp_path / "pipe").is_fifo()
    assert t.path.read_bytes() == original


@not_on_windows("it has no pseudo-terminal of this kind")
def test_the_dashboard_restores_the_terminal_when_it_is_terminated(t):
    t.turns()
    controller, terminal = os.openpty()
    without_input = subprocess.run([PROGRAM, t.save()], stdin=subprocess.DEVNULL, stdout=terminal, timeout=60)
    assert without_input.returncode == 2
    with subprocess.Popen([PROGRAM, t.path], stdin=terminal, stdout=terminal, stderr=terminal) as dashboard:
        os.close(terminal)
        drawn = b""
        while b"Healthy" not in drawn:
            drawn += os.read(controller, 65536)
        dashboard.terminate()
        with suppress(OSError):  # Reading fails once the other end of the terminal has closed.
            while piece := os.read(controller, 65536):
                drawn += piece
    assert dashboard.returncode == 143
    assert b"?1003l" in drawn.rpartition(b"?1003h")[2]  # Mouse reporting has been turned off.


def test_a_torn_end_is_not_damage_while_a_process_is_writing_it(t):
    t.turns()
    t.save(b'{"parentUuid":"half', age=-60)
    assert t.loud() == {"damaged-line"}
    t.register()
    assert t.loud() == set()


@pytest.mark.parametrize(
    "command", [["check"], ["predict"], ["repair"], ["handoff"], ["search", "red"], ["files"], ["compare"]]
)
def test_transcript_text_cannot_drive_the_terminal(t, command):
    t.title(text := "\x1b[31m[red]red\x9b\u202e")
    t.folder = t.model = text
    t.jump()
    t.prompt(text)
    t.write(text, "")
    t.save()
    done = run(*command)
    assert "red" in done.stdout
    assert not re.search("[\x1b\x9b\u202e]", done.stdout + done.stderr)


def test_watch_reports_as_findings_arise_and_ends_quietly(t):
    t.turns()
    with subprocess.Popen(
        [PROGRAM, "watch", t.save(), "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as watch:
        assert json.loads(watch.stdout.readline()) == {"event": "ready"}
        t.jump()
        t.save(age=0)
        events = [json.loads(watch.stdout.readline()) for _ in range(2)]
        # On Windows, Ctrl+C cannot be sent to one process alone.
        stop, status = (signal.SIGTERM, 1) if sys.platform == "win32" else (signal.SIGINT, 130)
        watch.send_signal(stop)
        assert watch.stderr.read() == b""
        assert watch.wait() == status
    assert [(each["event"], each["path"], each["rule"]) for each in events] == [
        ("finding", str(t.path), rule) for rule in ("rewind", "tip-jump")
    ]


def test_a_crash_quotes_nothing(monkeypatch, capsys):
    monkeypatch.setattr(check, "run", lambda _: {}["PRIVATE"])
    monkeypatch.setattr(sys, "argv", ["tipwatch", "check"])
    assert cli.main() == 2
    said = capsys.readouterr().err
    assert "KeyError" in said
    assert "PRIVATE" not in said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('notify = "loud"', "notify is 'loud'. The values allowed are 'bell', 'desktop', 'off'"),
        ("[rules]\ntip_jump = 1", "rules.tip_jump is not a setting; the keys allowed here are tip-jump, rewind"),
        (
            '[rules]\nstuck = "high"',
            "rules.stuck is 'high'. The values allowed are 'notice', 'warning', 'alarm', 'off'",
        ),
        ("[thresholds]\ncontext_high_percent = 900", "thresholds.context_high_percent is 900. Expected `int` <= 100"),
        ('window = "large"', "window is 'large'. Expected `int`"),
        pytest.param(
            'folders = ["~.claude-work"]',
            "folders has '~.claude-work', but there is no such user. Did you mean '~/.claude-work'?",
            marks=not_on_windows("any name after ~ is taken for a user, and the folder is reported as missing"),
        ),
        ("folders = 3", "folders is 3. Expected `array`"),
        ("rules = 3", "rules is 3. Expected `object`"),
        ("window = ", "settings.toml: Invalid value"),
    ],
)
def test_a_mistake_in_the_settings_names_the_key_and_what_is_allowed(text, said):
    write_settings(text)
    done = run("check")
    assert done.returncode == 2
    assert said in done.stderr


def test_extra_folders_are_checked_too(t, tmp_path):
    t.path = tmp_path / "work" / "projects" / "-app" / t.path.name
    t.jump()
    t.save()
    write_settings(f"folders = [{json.dumps(str(tmp_path / 'work'))}]")
    assert run("check").returncode == 1


def test_a_folder_in_the_settings_that_is_not_there_is_pointed_out(t, tmp_path):
    t.turns()
    t.save()
    write_settings(f"folders = [{json.dumps(str(tmp_path / 'wrok'))}]")
    done = run("check")
    assert done.returncode == 0
    assert "wrok: no such folder" in done.stderr


@pytest.mark.parametrize("written", ["1000000", '"1M"', '"1,000k"'])
def test_the_settings_take_a_window_as_the_flag_does(written):
    write_settings(f"window = {written}")
    assert load_settings().window == 1_000_000


def test_compare_places_a_session_in_the_users_range(t):
    for seed, reads in enumerate([1, 2, 3, 4, 5, 0], 1):
        session = Transcript(t.folder, seed)
        session.turns(10)
        for _ in range(reads):
            session.read("a.py")
        session.write("a.py", "")
        session.save()
    report = run_json("compare", session.path)
    assert report["ranges"]["reads per edit"] == pytest.approx(
        {"sample": 5, "low": 1.2, "middle": 3, "high": 4.8, "place": 0}
    )
    assert report["a"]["values"]["thinking depth"] is None
    assert "not recorded" in run("compare", session.path, session.path).stdout


def test_explain_and_mistyped_words():
    assert "What to do" in run("explain", "tip-jump").stdout
    assert "did you mean tip-jump" in run("explain", "tipjump").stderr
    assert "did you mean check" in run("chek").stderr


def test_version_and_completion():
    assert re.fullmatch(r"tipwatch \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "--dry-run" in run("--completion", "bash").stdout


def test_every_command_shown_in_help_or_docs_parses():
    pages = [page.read_text("utf-8") for page in PAGES]
    texts = [commands.parser_for(name).epilog for name in commands.COMMANDS] + pages
    shown = [line for text in texts for line in re.findall(r"(?m)^ *tipwatch (\w.*?)(?:  | [|<#].*|$)", text)]
    lines = [shlex.split(line) for line in shown if line.split()[0] in commands.COMMANDS]
    assert len(lines) > len(commands.COMMANDS)
    for name, *arguments in lines:
        commands.parse(name, arguments)


def test_shell_examples_have_no_comments_which_zsh_would_take_as_arguments():
    blocks = [block for page in PAGES for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text("utf-8"))]
    assert len(blocks) > 10
    assert [block for block in blocks if re.search(r"(?:^|\s)#", block)] == []


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or anchor not in ["", *anchors]:
                broken.append((page.name, name, anchor))
    assert broken == []
