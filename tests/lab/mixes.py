"""Seeded random mixes of faults. The stored results depend on the order of the draws."""

import random

from tests.lab.crafted import DAY, encode, spaced, turns, uid

FAULTS = [
    *["rewind", "orphan", "orphan", "stray", "stray", "last_prompt", "last_prompt", "dangling", "root"],
    *["sidechain", "duplicate", "reparent", "compact", "preserved", "clock", "open_call", "snapshots"],
]


def mix(seed):
    rng, t = random.Random(seed), turns(0)
    for n in range(1, rng.randint(3, 6)):
        if rng.random() < 0.75:
            add_turn(t, n, rng)
        add_fault(t, n, rng)
    if rng.random() < 0.4:
        add_turn(t, 9, rng)
    lines = [encode(line) for line in t.lines]
    if rng.random() < 0.35:
        damage(lines, rng)
    return b"".join(lines)


def add_turn(t, n, rng):
    t.user(f"u{n}")
    match rng.choice(["chat", "chat", "tool", "parallel"]):
        case "tool":
            t.call(f"c{n}").result(f"r{n}", f"c{n}")
        case "parallel":
            t.call(f"c{n}", reply=f"m{n}").call(f"d{n}", reply=f"m{n}")
            for call in rng.sample([f"c{n}", f"d{n}"], 2):
                t.result(f"r{call}", call)
    t.assistant(f"a{n}")
    if rng.random() < 0.3:
        t.aside(rng.choice(["system", "attachment", "progress"]), f"t{n}")


def add_fault(t, n, rng):
    def old():
        return rng.choice(list(t.entries))

    tip = t.tip
    match rng.choice(FAULTS):
        case "rewind":
            t.turn(f"f{n}", old())
        case "orphan":
            t.turn(f"o{n}", old(), skew=rng.choice([0, DAY, -DAY]))
            t.tip = tip
        case "stray":
            kind = rng.choice(["system", "attachment", "progress", "api_error"])
            t.aside(kind, f"x{n}", parent=old(), skew=rng.choice([0, 0, -35]))
            t.tip = rng.choice([tip, tip, t.tip])
        case "last_prompt":
            t.last_prompt(rng.choice([tip, tip, old(), "gone"]))
        case "dangling":
            t.turn(f"g{n}", "gone", skew=rng.choice([0, -8]))
        case "root":
            t.turn(f"n{n}", None)
        case "sidechain":
            t.turn(f"z{n}", rng.choice([None, tip]), isSidechain=True)
            t.tip = tip
        case "duplicate":
            t.repeat(old())
        case "reparent":
            t.repeat(old(), parentUuid=uid(old()))
        case "compact":
            t.compact(n)
        case "preserved":
            t.turn(f"k{n}").compact(n, keep=(f"uk{n}", f"ak{n}"), listed=rng.random() < 0.5)
        case "clock":
            t.clock += rng.choice([-DAY, -25, -10])
        case "open_call":
            t.user(f"uq{n}").call(f"q{n}")
        case "snapshots":
            t.snapshots(*(old() for _ in range(5)))


def damage(lines, rng):
    at = rng.randrange(1, len(lines))
    match rng.choice(["torn", "glued", "nul", "spaces", "cut", "lost"]):
        case "torn":
            lines[at] = lines[at][:60] + b"\n"
        case "glued":
            lines[at] = lines[at].rstrip()
        case "nul":
            lines[at] = b"\0" * 64 + lines[at]
        case "spaces":
            lines[at] = spaced(lines[at])
        case "cut":
            lines[-1] = lines[-1][:60]
        case "lost":
            del lines[at]
