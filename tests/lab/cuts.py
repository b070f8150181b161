"""Real sessions, cut at random turn ends: is what a client loads from each what tipwatch predicts?"""

import json
import random

from tests.lab import product, sandbox
from tests.lab.resume import resume

LARGEST = 8 << 20  # bytes
NO_USAGE = {"input_tokens": 1, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 1}


def compare(version, folder, count, seed):
    """Print the differences. True if every prediction that differed was marked as not certain."""
    cuts = draw(folder, count, random.Random(seed))
    sandbox.empty_home()
    predictions = product.predict(version, {name: (lambda data=data: data) for name, (data, _) in cuts.items()})
    exact, sure_and_wrong = 0, 0
    for name, (data, tagged) in cuts.items():
        real, guess = resume(version, data), predictions[name]
        expected = [uuid for uuid in guess["sent"] if uuid in tagged]
        missed = set(real["sent"]) ^ set(expected)
        if real["sent"] == expected and real["attaches_to"] == guess["attaches_to"]:
            exact += 1
            continue
        sure_and_wrong += guess["certain"]
        print(f"  {name}: certain {guess['certain']}; attaches to {real['attaches_to']}, not {guess['attaches_to']}")
        print(f"    {real['error'] or ''} differing: {sorted(missed)[:4]} of {len(missed)}")
    print(f"{version}: {exact} of {len(cuts)} predicted exactly")
    return not sure_and_wrong


def draw(folder, count, chance):
    """{name: (the bytes of a cut, the uuids that can be traced in a request)}"""
    paths = sorted(path for path in folder.rglob("*.jsonl") if path.stat().st_size < LARGEST)
    cuts = {}
    for path in chance.sample(paths, len(paths)):
        records = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        if ends := turn_ends(records):
            kept = records[: chance.choice(ends)]
            tagged = {record["uuid"] for record in kept if tag(record)}
            lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in kept)
            cuts[f"{path.stem[:8]}-{len(kept)}"] = "".join(lines).encode(), tagged
        if len(cuts) == count:
            break
    return cuts


def turn_ends(records):
    """The numbers of lines that had been written when each turn was over."""
    ends, has_replied = [], False
    for number, record in enumerate(records):
        content = record.get("message", {}).get("content") if "uuid" in record else None
        if record.get("type") == "assistant" and content:
            has_replied = content[-1]["type"] == "text"
        elif record.get("type") == "user" and has_replied:
            ends.append(number)
            has_replied = False
    return [*ends, len(records)] if has_replied else ends


def tag(record):
    """Put a message's uuid into what is sent of it. Only text and plain tool results can carry it unchanged."""
    message = record.get("message")
    if record.get("type") not in ("user", "assistant") or not message or record.get("isApiErrorMessage"):
        return False
    mark = f" @{record['uuid']}@"
    if "usage" in message:  # or a client with a smaller window would send nothing
        message["usage"] = NO_USAGE
    if message.get("model") == "<synthetic>":
        return False
    if isinstance(message["content"], str):
        message["content"] += mark
        return True
    for block in message["content"]:
        if block["type"] == "text" and block["text"].strip():
            block["text"] += mark
        elif block["type"] == "tool_result" and isinstance(block.get("content"), str):
            block["content"] = mark + block["content"]
        else:
            continue
        return True
    return False
