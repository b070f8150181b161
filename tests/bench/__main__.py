"""Print the speed and memory figures that docs/figures.md reports.

The benchmark generates its own data, up to 4 GB at a time in the temporary folder, and takes about 15 minutes.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

from tests.bench import growth, inside_the_client, large_file, many_files, screens

_FOLDERS = {
    "HOME": "",
    "CLAUDE_CONFIG_DIR": "config",
    "XDG_CACHE_HOME": "cache",
    "XDG_STATE_HOME": "state",
    "XDG_CONFIG_HOME": "settings",
}
_PARTS = {
    "folder": many_files.measure,
    "gigabyte": large_file.measure,
    "client": inside_the_client.measure,
    "growth": growth.measure,
    "idle": many_files.idle,
    "screens": screens.measure,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--folder", type=Path, help="a config folder, with projects/ in it, for the part `folder`")
    options = parser.parse_args()
    parts = _PARTS | {"folder": partial(many_files.measure, given=options.folder)}
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory(prefix="tipwatch-bench-") as scratch:
            os.environ.update({key: str(Path(scratch, part)) for key, part in _FOLDERS.items()}, TERM="xterm-256color")
            print(f"\n{name}")
            parts[name](Path(scratch))
