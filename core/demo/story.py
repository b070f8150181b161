"""What happens in the demo's sessions. Everything here is invented."""

from collections.abc import Iterator
from pathlib import Path

from ..transcript.compose import Composer

HOUR = 3600
# A prompt, the file that it changes, and the closing reply.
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


def turn(session: Composer, number: int) -> None:
    prompt, name, answer = _WORK[number % len(_WORK)]
    chance, content = session.random, f"# {answer}\n"
    session.prompt(prompt)
    for _ in range(chance.randint(1, 3)):
        session.read(name)
    session.write(name, content)
    Path(session.folder, name).write_text(content, encoding="utf-8")
    if chance.random() < 0.2:
        session.shell("pytest -q", "1 failed", failed=True)
    session.shell("pytest -q", f"{40 + number} passed")
    if name == "NOTES.md":
        session.shell("git commit -am 'Add the cover art menu'")
    session.reply(session.thought("Check the tests, then report.", chance.randint(300, 900)), answer)


def bad_resume(session: Composer) -> Iterator[float]:
    """A forgotten second window is closed last, and the next resume follows it. Yields the seconds to wait."""
    session.title("Cover art menu")
    session.model, session.pace, session.growth, session.tokens = "claude-opus-4-7", 38, 9_000, 90_000
    for number in range(12):
        turn(session, number)
    yield 0.6
    session.compact("The cover art menu works; polish is under way.", after=120_000)
    session.growth = 6_000
    for number in range(12, 16):
        turn(session, number)
        yield 0.25
    shared, tokens, second_window = session.tip, session.tokens, session.clock
    session.clock += 120
    session.prompt("Quick question: which file has the key bindings?")
    aside = session.reply("They are in keys.py.")
    later, session.tip, session.clock = session.clock, shared, second_window
    session.resume_hook()
    session.clock = later
    for number in range(16, 24):
        turn(session, number)
        yield 0.25
    session.exit(session.tip)
    session.exit(aside)
    yield 4.5
    session.snapshots(75)
    yield 0.5
    session.tip, session.tokens, session.cached, session.pace = aside, tokens, 11_000, 12
    session.clock += 600
    session.prompt("Carry on with the release notes.")
    session.reply(
        "There are no release notes yet. First I will finish the tiles.", use := session.use("Glob", pattern="*.py")
    )
    yield 0.7
    session.result(use)
    for name in ("menu.py", "keys.py"):
        session.read(name)
        session.write(name, "# Written from an old idea of this file.\n")
        yield 0.5
    session.shell("pytest -q", "9 failed", failed=True)
    session.reply("Nine tests fail that I do not recognise. I can remove them.")
    yield 0


def lost_thinking(session: Composer) -> None:
    session.title("Add paging")
    session.version, session.tokens, session.growth = "2.1.87", 60_000, 700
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
    """One of the healthy sessions that give `compare` its baseline."""
    session.title(_WORK[number * 3][0].rstrip("."))
    session.model, session.version, session.growth = "claude-opus-4-7", ("2.1.293", "2.1.358")[number < 4], 1_500
    for step in range(session.random.randint(4, 9)):
        turn(session, number * 3 + step)
