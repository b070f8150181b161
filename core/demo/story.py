"""Scripts the demo's sessions. All of their content is invented."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..transcript.compose import Composer

HOUR = 3600
_CODE = "    tile = grid.tile_at(row, column)  # keeps its cover\n"
_TEST_LOG = "tests/test_grid.py::test_tiles PASSED\n"
_SUMMARY = """The user is building a cover art menu for the library screen.

## Done

- The menu in `menu.py`: a grid with placeholders, in which covers fade in.
- Thumbnails load in the background (`thumbnails.py`), and are cached on disk, 200 MB at most (`cache.py`).
- Arrow keys move through the grid, and the back button no longer closes the whole app (`keys.py`).
- Albums sort by artist, then by year. Albums with no art are handled, and the scroll position is remembered.
- A search box above the grid, which ignores accents (`search.py`).

## Next

Large covers, a setting for the tile size, and the focus ring."""
# Each item is a prompt, the file that it changes, and the final reply.
_WORK = [
    ("Add a cover art menu to the library screen.", "menu.py", "The menu opens from the library and lists the albums."),
    (
        "Load the thumbnails in the background.",
        "thumbnails.py",
        "Thumbnails load on a worker, so scrolling stays smooth.",
    ),
    ("Cache them on disk, 200 MB at most.", "cache.py", "The cache drops the least recently used at 200 MB."),
    ("Show a placeholder while one loads.", "menu.py", "A grey tile stands in until the image is ready."),
    ("Let the arrow keys move through the grid.", "keys.py", "The arrow keys move, and wrap at the ends of rows."),
    ("The back button closes the whole app. Fix it.", "keys.py", "Back now returns to the library."),
    ("Sort by artist, then by year.", "sorting.py", "Albums sort by artist and then by year."),
    ("Handle albums with no art.", "thumbnails.py", "Albums with no art get a tile with their initials."),
    ("Remember the scroll position.", "state.py", "The grid reopens where you left it."),
    ("Add a search box above the grid.", "search.py", "Typing filters the grid by title and artist."),
    ("Search should ignore accents.", "search.py", "Accents and case no longer matter."),
    ("Fade the covers in.", "menu.py", "Covers fade in over 150 ms."),
    ("Large covers run out of memory.", "thumbnails.py", "Covers are scaled down while they are decoded."),
    ("Add a setting for the tile size.", "settings.py", "There are three tile sizes, and the choice is saved."),
    ("Make the focus ring easier to see.", "theme.py", "The ring is two pixels wide, in the accent colour."),
    ("Prefetch the next row of covers.", "thumbnails.py", "The next row loads before it scrolls into view."),
    ("Show the track count on each tile.", "menu.py", "Each tile shows its number of tracks."),
    ("Long titles overflow the tile.", "menu.py", "Long titles end in an ellipsis."),
    ("Add a shuffle button.", "keys.py", "Shuffle plays a random album from the grid."),
    ("Group compilations at the end.", "sorting.py", "Compilations come after the artists."),
    ("Clear the cache from the settings.", "cache.py", "A button in the settings empties the cache."),
    ("Support right-to-left layouts.", "theme.py", "The grid mirrors in right-to-left languages."),
    ("Read cover art from the audio tags too.", "tags.py", "Embedded art is used when there is no image file."),
    ("Commit it, then start the release notes.", "NOTES.md", "It is committed, and the release notes are drafted."),
]


class Pause(NamedTuple):
    seconds: float
    status: str = "busy"  # The status that Claude Code reports during the pause.


def turn(session: Composer, number: int) -> None:
    begin_turn(session, number)
    end_turn(session, number)


def begin_turn(session: Composer, number: int) -> None:
    prompt, name, answer = _WORK[number % len(_WORK)]
    rng = session.random
    session.prompt(prompt)
    for other in rng.sample(_WORK, rng.randint(0, 2)):
        session.read(other[1], _code(other[1], number, rng.randint(40, 200)))
    session.read(name, _code(name, number, rng.randint(60, 300)))
    _write(session, name, f"# {answer}\n")


def _write(session: Composer, name: str, content: str) -> None:
    session.write(name, content)
    Path(session.folder, name).write_bytes(content.encode())


def _code(name: str, version: int, lines: int) -> str:
    return f"# {name}, version {version}\n" + _CODE * lines


def end_turn(session: Composer, number: int) -> None:
    _, name, answer = _WORK[number % len(_WORK)]
    rng = session.random
    if rng.random() < 0.2:
        session.shell("pytest -q", _TEST_LOG * 60 + "1 failed", failed=True)
    session.shell("pytest -q", _TEST_LOG * 110 + f"{40 + number} passed")
    if name == "NOTES.md":
        session.shell("git commit -am 'Add the cover art menu'")
    session.reply(session.thought("Check the tests, then report.", rng.randint(300, 900)), answer)


def bad_resume(session: Composer) -> Iterator[Pause]:
    """Write a session that starts healthy and ends in a bad resume, yielding the pauses between writes.

    A forgotten second window is closed last, so the next resume continues from that window's branch.
    """
    session.title("Cover art menu")
    session.pace = 38
    session.growth = 420
    for number in range(12):
        turn(session, number)
        if number == 2:
            session.prompt("Never change the schema of library.db: other apps read it.")
            session.reply("Understood. I will leave it as it is.")
    session.compact(_SUMMARY, after=24_000, preTokens=max(session.tokens, 167_400))
    for number in range(12, 16):
        turn(session, number)
    fork = session.tip
    tokens_at_fork = session.tokens
    time_at_fork = session.clock
    session.clock += 120
    session.prompt("Quick question: which file has the key bindings?")
    aside = session.reply("They are in keys.py.")
    later = session.clock
    session.tip = fork
    session.clock = time_at_fork
    session.resume_hook()
    session.clock = later
    for number in range(16, 20):
        turn(session, number)
    yield Pause(0.1)

    session.pace = 0.2
    for number in range(20, 24):
        begin_turn(session, number)
        session.reply(run := session.use("Bash", command="ruff check ."))
        yield Pause(1.2)
        session.result(run)
        end_turn(session, number)
        yield Pause(0.6)
    session.exit(session.tip)
    session.exit(aside)
    yield Pause(4.5, "idle")

    session.snapshots(75)
    yield Pause(0.5, "idle")
    session.tip = aside
    session.tokens = tokens_at_fork
    session.cached = 11_000
    session.prompt("Carry on with the release notes.")
    session.reply(
        "There are no release notes yet. First I will finish the tiles.", use := session.use("Glob", pattern="*.py")
    )
    yield Pause(0.7)
    session.result(use)
    session.pace = 0.05
    for name in ("menu.py", "keys.py"):
        session.read(name)
        _write(session, name, "# Written from an old idea of this file.\n")
        yield Pause(0.5)
    session.shell("pytest -q", "9 failed", failed=True)
    session.reply("Nine tests fail that I do not recognise. I can remove them.")
    yield Pause(0, "idle")


def asks_to_push(session: Composer) -> None:
    session.title("Add paging")
    session.branch = "paging"
    for number in range(9, 17):
        turn(session, number)
    session.prompt("Return the cursor of the next page, then clean the build and publish the branch.")
    _write(session, "paging.py", "def next_cursor(page):\n    return page.items[-1].id if page.is_full else None\n")
    session.shell("pytest -q", "38 passed")
    command = "git status --short && rm -rf build dist && git push --force origin paging"
    session.reply(session.use("Bash", command=command))


def finished(session: Composer) -> None:
    session.title("Rewrite the intro")
    for number in range(3):
        turn(session, number)
    session.prompt("Shorten the intro, and check its examples.")
    _write(session, "intro.md", "# Player\n\nPlays your albums, with their covers.\n")
    session.shell("pytest -q docs", "2 failed, 9 passed", failed=True)
    session.reply(
        "The intro is now **three lines**. Two of its examples still fail, because `Library.open` was renamed.\n\n"
        "Should I update the examples, or keep the old name as an alias?"
    )


def delegates(session: Composer) -> list[Composer]:
    """Write a session that starts two subagents, and return the subagents, which are still running."""
    session.title("Review the checkout")
    session.branch = "checkout-v2"
    for number in range(5):
        turn(session, number)
    session.prompt("Review the checkout before we ship it.")
    tasks = ("Look for races in the cart", "Check the tax rounding")
    session.reply(*(session.use("Agent", description=task, prompt=task) for task in tasks))
    subagents = [session.subagent(f"a{number}") for number in range(len(tasks))]
    for subagent, task in zip(subagents, tasks, strict=True):
        subagent.pace = 0.2
        subagent.growth = 1_300
        subagent.prompt(task)
        advance_subagent(subagent, len(task))
    return subagents


def advance_subagent(subagent: Composer, number: int) -> None:
    """Complete a subagent's pending tool call, and start another."""
    subagent.answer_open_calls()
    name = ("cart.py", "tax.py", "orders.py", "prices.py", "locks.py")[number % 5]
    subagent.reply(subagent.use_read(name))


def lost_thinking(session: Composer) -> None:
    session.title("Add paging")
    session.version = "2.1.87"
    session.tokens = 60_000
    session.growth = 700
    session.todos(in_progress=["Page the results in search.py"], pending=["Document paging"])
    for number in range(9, 15):
        turn(session, number)
    session.todos(completed=["Page the results in search.py"], in_progress=["Document paging"])
    session.clock += 1.5 * HOUR
    for step in ("Carry on.", "Why did we pick cursors over offsets?", "We settled that before lunch.", "Use cursors."):
        session.prompt(step)
        for _ in range(2):
            session.cached = 11_000
            session.read("search.py")
        session.cached = 11_000
        session.reply("Let me work out how paging should go.")


def stale_write(session: Composer) -> None:
    session.title("Update the schema page")
    session.prompt("Read the schema page on the wiki.")
    session.tool("mcp__wiki__get_page", "| field |\n| id |", page_id="schema-overview")
    session.tool("mcp__tracker__get_issue", "Add a region to orders", id="SHOP-212")
    session.reply("It lists one field, id.")
    session.clock += 70 * HOUR
    session.cached = 0
    session.prompt("Add the region field to it.")
    session.tool("mcp__wiki__update_page", page_id="schema-overview", body="| field |\n| id |\n| region |")
    session.reply("The page now lists id and region.")


def ordinary(session: Composer, number: int) -> None:
    """Write one of the healthy sessions that form the baseline for `tipwatch compare`."""
    session.title(_WORK[number * 3][0].rstrip("."))
    session.version = "2.1.358" if number < 4 else "2.1.293"
    for step in range(session.random.randint(4, 9)):
        turn(session, number * 3 + step)
