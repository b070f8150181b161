"""What the scripted model does with its tools, and the wiki that it works on."""

import json
import sys

from tests.lab import wiki
from tests.lab.api import reply, think, use
from tests.lab.results import release
from tests.lab.sandbox import HOME, PROJECT

PAGE = HOME / "page.json"
FIRST_BODY = "| field |\n| id |"
TEAMMATES_BODY = FIRST_BODY + "\n| owner |"
MODELS_BODY = FIRST_BODY + "\n| region |"


def call(tool, **arguments):
    return reply(think(f"I will use {tool}."), use(tool, **arguments))


def read(name):
    return call("Read", file_path=f"{PROJECT}/{name}")


def write(name, content="x = 1\n"):
    return call("Write", file_path=f"{PROJECT}/{name}", content=content)


def edit(name, old, new, **options):
    return call("Edit", file_path=f"{PROJECT}/{name}", old_string=old, new_string=new, **options)


def bash(command):
    return call("Bash", command=command, description="Run a command")


def work(terminal, first, last):
    """Turns `first` to `last`, each writing one file."""
    for n in range(first, last + 1):
        terminal.ask(f"T{n} add module {n}", write(f"m{n}.py"))


def serve_wiki():
    """The client's arguments for a wiki with one page."""
    set_page(7, FIRST_BODY)
    server = {"command": sys.executable, "args": ["-P", wiki.__file__, str(PAGE)]}
    return "--mcp-config", json.dumps({"mcpServers": {"wiki": server}})


def set_page(version, body):
    PAGE.write_text(json.dumps({"page_id": "4711", "version": version, "body": body}))


def page_body():
    return json.loads(PAGE.read_text())["body"]


def read_page(version):
    """Newer clients defer MCP tools until a search loads them."""
    search = call("ToolSearch", query="select:mcp__wiki__get_page,mcp__wiki__update_page", max_results=5)
    return [search] * (release(version) >= (2, 1, 358)) + [call("mcp__wiki__get_page", page_id="4711")]


def update_page():
    return call("mcp__wiki__update_page", page_id="4711", body=MODELS_BODY)
