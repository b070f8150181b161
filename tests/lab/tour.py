"""A tour of the client's advertised keys and session commands, to find what it writes that tipwatch does not know."""

import json

from tests.lab import actions, product
from tests.lab.board import accept, delegate, question, start
from tests.lab.sandbox import CONFIG, PROJECT
from tests.lab.terminal import CLEAR_LINE, ENTER, ESC
from tipwatch.core.client.processes import ProcessList
from tipwatch.core.transcript.record_types import unknown_types

# From the panel that `?` opens: modes, transcript, tasks, stash, undo and the model picker.
KEYS = (("\x1b[Z",) * 4, ("\x0f", "\x0f"), ("\x14", "\x14"), ("draft", "\x13", "\x13", "\x1f"), ("\x1bp", ENTER))
COMMANDS = (
    *("! echo hello", "/rename Tour", "/color blue", "/effort high", "/model sonnet", "/fast", "/autocompact 200k"),
    *("/add-dir ../scratch", "/output-style", "/focus", "/focus", "/diff", "/diff", "/btw what is this", "/recap"),
    *("/context", "/usage", "/status", "/tasks", "/list-agents", "/copy", "/export notes.txt", "/goal finish the tour"),
    *("/goal clear", "/subtask look around", "/compact", "/branch", "/fork go on", "/clear", "/cd sub", "/plan"),
)


class Tour:
    def __init__(self, rig):
        self.terminal = rig.terminal(allowed="Read,Write,Agent")
        self.unknown_fields = set()
        self.steps = 0

    def note_fields(self):
        """A process entry changes with each step, and is deleted at the end."""
        self.unknown_fields |= ProcessList([CONFIG]).unknown_fields()
        self.steps += 1

    def return_to_the_prompt(self):
        """Close any dialog, and have a turn: the client writes some records only with the next one."""
        self.note_fields()
        self.terminal.keys(ESC, CLEAR_LINE, pause=0.8)
        self.terminal.ask(f"T{self.steps} go on")

    def work(self):
        t = self.terminal
        t.ask("T0 read @notes.md now", actions.write("a.py", "a = 1\n"))
        for reply, dialog in ((actions.bash("touch a"), "Do you want to"), (question(), "Which database?")):
            start(t, f"T{self.steps} ask me", reply)
            t.until(dialog)
            self.note_fields()
            accept(t)
            t.wait(t.turn_ended)
            t.settle()
        t.ask("T3 delegate", delegate("Check the cart"))
        t.rewind(1, "Restore conversation")
        self.return_to_the_prompt()

    def press_keys(self):
        for keys in KEYS:
            self.terminal.keys(*keys, pause=0.5)
            self.return_to_the_prompt()

    def run_commands(self):
        for command in COMMANDS:
            self.terminal.keys(command, ENTER, pause=1)
            self.terminal.settle()
            assert "Unknown command" not in self.terminal.view, f"the client no longer has {command}"
            self.return_to_the_prompt()

    def go_to_the_background(self):
        self.terminal.move_to_background()
        self.return_to_the_prompt()


def tour(rig):
    (PROJECT / "sub").mkdir()
    (PROJECT / "notes.md").write_text("Notes\n")
    visit = Tour(rig)
    visit.work()
    visit.press_keys()
    visit.go_to_the_background()
    visit.terminal = rig.terminal(attach=False)
    visit.terminal.ask("T0 begin again")
    visit.run_commands()
    visit.terminal.exit()
    lines = [line for path in (CONFIG / "projects").rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    unknown = {"record types": sorted(unknown_types(lines)), "process fields": sorted(visit.unknown_fields)}
    assert not any(unknown.values()), f"tipwatch neither reads nor ignores {unknown}"
    checks = json.loads(product.tipwatch("doctor", "--json", exit_codes=(0, 1)))["checks"]
    assert [each for each in checks if each["id"] in ("logs", "record-types") and each["status"] != "ok"] == []
    return f"{visit.steps} steps wrote {len({json.loads(line).get('type') for line in lines})} record types, all known"


CHECKS = {"tour": tour}
