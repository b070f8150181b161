"""Measure a client on a set, and compare it with the nearest stored version and with tipwatch's prediction."""

from fnmatch import fnmatch

from tests.lab import product, results
from tests.lab.corpus import SETS
from tests.lab.results import release, to_cells
from tests.lab.resume import resume


def check(version, set_name, pattern, save):
    """Print the differences. True if tipwatch predicted every resume that it was certain of."""
    transcripts = {name: build for name, build in SETS[set_name].items() if fnmatch(name, pattern)}
    if not transcripts:
        print(f"{set_name}: nothing matches {pattern}")
        return False
    print(f"{set_name}: resuming {len(transcripts)} transcripts with {version}")
    stored = results.load(set_name)
    outcomes = {name: resume(version, build()) for name, build in transcripts.items()}
    report_changes(version, outcomes, stored)
    if save:
        results.save(set_name, stored | {name: {**stored.get(name, {}), version: o} for name, o in outcomes.items()})
    try:
        return report_misses(outcomes, product.predict(version, transcripts))
    except AssertionError as failure:
        print(f"  FAILED  {failure}")
        return False


def report_changes(version, outcomes, stored):
    known = {name: nearest(version, stored[name]) for name in outcomes if name in stored}
    changed = [name for name, other in known.items() if to_cells(outcomes[name]) != to_cells(stored[name][other])]
    for name in changed:
        show(f"changed  {name}", {known[name]: stored[name][known[name]], "now": outcomes[name]})
    against = ", ".join(sorted(set(known.values()), key=release)) or "nothing stored"
    print(f"  {len(changed)} of {len(known)} changed against {against}")


def report_misses(outcomes, predictions):
    missed = [name for name in outcomes if to_cells(outcomes[name])[:2] != to_cells(predictions[name])[:2]]
    for name in missed:
        verdict = "mispredicted" if predictions[name]["certain"] else "mispredicted, as uncertain"
        show(f"{verdict}  {name}", {"client": outcomes[name], "tipwatch": predictions[name]})
    print(f"  {len(outcomes) - len(missed)} of {len(outcomes)} predicted exactly")
    return not any(predictions[name]["certain"] for name in missed)


def nearest(version, versions):
    """The newest of `versions` that is no newer than `version`, or else the oldest."""
    earlier = [other for other in versions if release(other) <= release(version)]
    return max(earlier, key=release) if earlier else min(versions, key=release)


def show(title, outcomes):
    print(f"  {title}")
    for source, outcome in outcomes.items():
        parent, sent, _ = to_cells(outcome)
        print(f"    {source:9}", outcome.get("error") or f"attaches to {parent}, sends {sent}")
