"""Generate the images in screenshots/ from the demo.

Run it with `python -m tests.tools.screenshots [FOLDER [NAME...]]`. It needs Chromium, Pillow and the DejaVu fonts.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tipwatch.core.demo.stage import Demo
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.tui.app import Tipwatch

SIZES = [(120, 40), (80, 24), (45, 40), (40, 20)]
FILM = (100, 28)


def photograph(page, out, width, height, *flags):
    with tempfile.TemporaryDirectory() as profile:
        command = [
            shutil.which("chromium") or "google-chrome",
            "--headless",
            "--disable-gpu",
            "--hide-scrollbars",
            *flags,
        ]
        command += ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command += ["--default-background-color=00000000", f"--user-data-dir={profile}", f"--screenshot={out}"]
        subprocess.run(
            [*command, f"--window-size={width},{height + 200}", page.as_uri()], check=True, capture_output=True
        )
    return Image.open(out).crop((0, 0, width, height))


def to_picture(svg, scratch):
    """Render an SVG screenshot as an image, replacing its web fonts with a local font."""
    svg = re.sub(r"@font-face\s*\{.*?\}", "", svg, flags=re.DOTALL).replace("Fira Code", "DejaVu Sans Mono")
    width, height = (round(float(size)) for size in re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg).groups())
    (page := scratch / "shot.svg").write_text(
        svg.replace("<svg ", f'<svg width="{width}" height="{height}" ', 1), "utf-8"
    )
    return photograph(page, scratch / "shot.png", width, height)


class Camera:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.stills, self.film = {}, []

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await self.pilot.pause(0.05)

    async def headline(self, text):
        await self.until(lambda: (health := self.app.dashboard.health) and text in health.headline)

    async def take(self, size):
        await self.pilot.resize_terminal(*size)
        await self.pilot.pause(0.5)
        return self.app.export_screenshot(title="tipwatch")

    async def still(self, name, size=SIZES[0], keys=()):
        await self.pilot.press(*keys)
        self.stills[name] = await self.take(size)

    async def every_size(self, name):
        for size in SIZES:
            await self.still(f"{name}-{size[0]}x{size[1]}", size)

    async def frame(self, seconds):
        self.film.append((await self.take(FILM), seconds))


async def direct(camera, demo):
    scenes, press, monitor = demo.scenes(), camera.pilot.press, camera.app.monitor
    for number in range(9):
        next(scenes)
        if number % 2:
            await camera.frame(1.2)
    await asyncio.sleep(2.2)
    await camera.every_size("healthy")
    monitor.focus(str(demo.main))
    await camera.until(lambda: camera.app.dashboard.health.path == demo.main)
    await camera.still("reader", (110, 32), "b")
    await press("escape")
    await camera.still("context", (110, 36), "x")
    await press("escape", "U", "p", "p")
    await asyncio.sleep(2)
    await camera.still("usage", (110, 36))
    await press("escape", "4")
    chain = camera.app.dashboard.chain
    chain.action_move(next(at for at, link in enumerate(chain.items) if link.is_compaction) - chain.cursor)
    await camera.still("compaction", (110, 22), ["enter"])
    await press("escape", "G", "escape")
    next(scenes)
    await camera.headline("UNSAFE")
    await camera.frame(3.5)
    await camera.still("warning", FILM)
    for _ in scenes:
        pass
    await camera.headline("JUMPED")
    await asyncio.sleep(2.2)
    await camera.frame(4)
    await camera.every_size("alarm")
    await camera.still("alarm", (110, 28))
    await camera.still("light", (110, 28), "t")
    await press("t", "enter")
    await camera.frame(5)
    await camera.still("inspect", (120, 34))
    await camera.still("fork", (130, 30), "s")
    await press("escape", "r")
    await camera.until(lambda: camera.app.screen.choices.items)
    await press(*"jj")
    await camera.frame(5)
    await camera.still("recover", (110, 16))
    await press("enter")
    await camera.until(lambda: "epaired" in getattr(camera.app.screen, "heading", ""))
    await camera.frame(6)
    await camera.still("repair", FILM)
    await press("escape", "escape")
    await camera.still("compare", (110, 42), "c")
    await press("escape", "s", *"tiles search")
    await asyncio.sleep(1.5)
    await camera.still("finder", (110, 24))
    await press("escape")
    monitor.focus(str(demo.forgetful))
    await camera.headline("THINKING")
    await camera.still("thinking-lost", (100, 28), "d")
    await camera.still("ledger", (110, 14), ["escape", "l", "k"])
    await press("escape")
    monitor.focus(str(demo.stale))
    await camera.headline("STALE")
    await camera.still("stale-write", (100, 24))


async def shoot(root):
    demo = Demo(root)
    environment = demo.environment()
    async with Tipwatch(Monitor(environment, environment.session_folders)).run_test(size=FILM) as pilot:
        await direct(camera := Camera(pilot), demo)
    return camera


def main(folder="screenshots", *only):
    with tempfile.TemporaryDirectory(prefix="demo-") as name:
        scratch = Path(name)
        os.environ.update(HOME=name, CLAUDE_CONFIG_DIR=name)
        os.environ.pop("NO_COLOR", None)
        camera = asyncio.run(shoot(scratch))
        for name, svg in camera.stills.items():
            if not only or name.startswith(only):
                to_picture(svg, scratch).quantize(128).save(Path(folder, f"{name}.png"), optimize=True)
        if not only:
            first, *rest = (to_picture(svg, scratch).convert("RGB") for svg, _ in camera.film)
            durations = [seconds * 1000 for _, seconds in camera.film]
            first.save(Path(folder, "demo.gif"), save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main(*sys.argv[1:])
