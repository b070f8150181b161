from pathlib import Path

import pytest

from tests.builder import run, run_json


def write(t, name, text):
    seen = {"originalFile": Path(name).read_text()} if Path(name).exists() else {"type": "create"}
    t.reply(use := t.use("Write", file_path=str(Path(t.folder, name)), content=text))
    t.result(use, toolUseResult=seen)
    Path(name).write_bytes(text.encode())


@pytest.fixture
def good_line(t):
    t.prompt("Write both")
    write(t, "test.py", "good\n")
    write(t, "conftest.py", "good\n")
    line = t.line_of(t.reply("Written"))
    t.prompt("Go on")
    return line


@pytest.mark.parametrize("name", ["test.py", "./test.py", "{folder}/test.py"])
def test_only_the_named_file_is_restored(t, good_line, name):
    write(t, "test.py", "later\n")
    write(t, "conftest.py", "later\n")
    assert run("files", t.save(), name.format(folder=t.folder), "--restore", "--at", good_line, "--yes").returncode == 0
    assert Path("test.py").read_text() == "good\n"
    assert Path("conftest.py").read_text() == "later\n"


def test_a_name_that_matches_nothing_is_an_error(t, good_line):
    done = run("files", t.save(), "tset.py", "--restore", "--at", good_line, "--yes")
    assert done.returncode == 2
    assert "tset.py: this session changed no file with that name" in done.stderr


def test_a_file_is_restored_when_the_command_that_deleted_it_also_committed(t, good_line):
    t.shell("rm test.py && git commit -am tidy")
    Path("test.py").unlink()
    (file,) = run_json("files", t.save(), "--restore", "--at", good_line, "--yes")["files"]
    assert file["why"].startswith("deleted by `rm test.py` on line")
    assert Path("test.py").read_text() == "good\n"
