"""Fuzz tipwatch with coverage guidance.

Install atheris with `pip install atheris`, then run `python -m tests.tools.fuzz -max_total_time=300`.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tipwatch"]):
    from tests.builder import Transcript
    from tests.hostile import ODD_VALUES, places_in, survive
    from tests.lab.mixes import mix
    from tests.rules.examples import EXAMPLES


def one_input(data):
    """Use the fuzzer's bytes to choose a transcript, mutate its fields, links and order, and corrupt its bytes."""
    choices = atheris.FuzzedDataProvider(data)

    def pick(options):
        return options[choices.ConsumeIntInRange(0, len(options) - 1)]

    if choices.ConsumeBool():
        text = mix(choices.ConsumeIntInRange(0, 9999))
    else:
        t = Transcript("/none")
        for _ in range(choices.ConsumeIntInRange(1, 3)):
            EXAMPLES[pick([rule for rule in EXAMPLES if rule not in ("two-writers", "damaged-line")])](t, True)
        records = json.loads(json.dumps(t.records))
        for _ in range(choices.ConsumeIntInRange(0, 6)):
            record, other = pick(records), pick(records)
            if choices.ConsumeBool() and (places := list(places_in(record))):
                holder, key = pick(places)
                holder[key] = json.loads(json.dumps(pick(ODD_VALUES)))
            elif choices.ConsumeBool():
                record[pick(["parentUuid", "uuid", "logicalParentUuid", "leafUuid"])] = other.get("uuid")
            else:
                records.insert(records.index(other), records.pop(records.index(record)))
        text = "".join(json.dumps(record) + "\n" for record in records).encode()
    at = choices.ConsumeIntInRange(0, len(text))
    rest = text[at + choices.ConsumeIntInRange(0, 300) :]
    (path := Path.home() / "fuzz.jsonl").write_bytes(text[:at] + choices.ConsumeBytes(40) + rest)
    survive(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        atheris.Setup([*sys.argv, "-len_control=0", "-max_len=128"], one_input)
        atheris.Fuzz()
