"""The stored measurements: a table for each set, with one row for all the versions that did the same."""

from collections import defaultdict
from pathlib import Path

from tests.lab.crafted import label_of, uid

FOLDER = Path(__file__).with_name("results")
HEADER = "case\tversions\tattaches_to\tsent\terror"
NOTHING = "-"


def release(version):
    return tuple(map(int, version.split(".")))


def load(set_name):
    path = FOLDER / f"{set_name}.tsv"
    results = {}
    for row in path.read_text().splitlines()[1:] if path.exists() else []:
        case, versions, *cells = row.split("\t")
        results.setdefault(case, {}).update({version: from_cells(*cells) for version in versions.split()})
    return results


def save(set_name, results):
    rows = [HEADER]
    for case, outcomes in sorted(results.items()):
        alike = defaultdict(list)
        for version in sorted(outcomes, key=release):
            alike[to_cells(outcomes[version])].append(version)
        rows += ["\t".join([case, " ".join(versions), *cells]) for cells, versions in alike.items()]
    (FOLDER / f"{set_name}.tsv").write_text("\n".join(rows) + "\n")


def to_cells(outcome):
    parent = outcome["attaches_to"] and label_of(outcome["attaches_to"])
    sent = " ".join(map(label_of, outcome["sent"]))
    return parent or NOTHING, sent or NOTHING, outcome.get("error") or NOTHING


def from_cells(parent, sent, error):
    return {
        "attaches_to": None if parent == NOTHING else uuid_of(parent),
        "sent": [] if sent == NOTHING else [uuid_of(label) for label in sent.split()],
        "error": None if error == NOTHING else error,
    }


def uuid_of(label):
    return label if "-" in label else uid(label)
