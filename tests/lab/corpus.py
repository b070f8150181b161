"""Crafted transcripts, and what real clients did on resuming them. Needs no client and no dependency."""

from functools import partial

from tests.lab import results
from tests.lab.cases import CASES
from tests.lab.mixes import mix
from tests.lab.padded import PADDED
from tests.lab.probes import PROBES

# {set: {case: a function that gives the transcript's bytes}}
SETS = {
    "cases": {name: transcript.render for name, transcript in CASES.items()},
    "probes": {name: transcript.render for name, transcript in PROBES.items()},
    "mixes": {f"mix_{seed:03}": partial(mix, seed) for seed in range(150)},
    "fresh-mixes": {f"mix_{seed}": partial(mix, seed) for seed in (*range(7000, 7100), 31025, 31074, 52063)},
    "padded": PADDED,
}


def measured(set_name):
    """{case: {version: outcome}}, where an outcome has:

    attaches_to  the parent of the first new entry that the client appended; None for a new root or an error
    sent         the uuids of the messages in its request, in order
    error        why it made no request, or None
    """
    return results.load(set_name)
