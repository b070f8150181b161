"""Build sessions that the API rejects permanently, and simulate the API's validation. tests/lab also uses both."""

import base64
import json
import struct

STUCK = {}
STALE_SIGNATURE = "c3RhbGU="
MOST_IMAGES, MOST_CHARACTERS = 30, 100_000


def stuck(error):
    """Register a builder that writes the decorated cause, followed by three prompts that fail with `error`."""

    def register(cause):
        def build(t):
            t.turns()
            t.prompt("Go on")
            cause(t)
            for _ in range(3):
                t.prompt("Again")
                t.error(error)

        STUCK[cause.__name__.replace("_", "-")] = build
        return build

    return register


def image(width):
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII5B", 13, b"IHDR", width, 10, 8, 2, 0, 0, 0) + bytes(4)
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(header).decode()},
    }


def look_at(t, block):
    t.reply(call := t.use("Read", file_path="/a"))
    t.result(call, [block])


@stuck("API Error: 400 Invalid request")
def unnamed_document(t):
    look_at(t, {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}})


@stuck("API Error: 400 Tool reference 'Gone' not found in available tools")
def vanished_tool(t):
    look_at(t, {"type": "tool_reference", "tool_name": "Gone"})
    t.reply("Found it")


@stuck("API Error: 400 messages.3.content.0.tool_use.name: String should have at most 200 characters")
def long_name(t):
    t.tool("grep " * 50)


@stuck("API Error: 400 messages.3.content.0.tool_use.id: String should match pattern")
def invalid_id(t):
    t.reply(call := t.use("Bash", command="ls") | {"id": "call.1:a"})
    t.result(call)


@stuck("API Error: 400 The request body is not valid JSON: unexpected end of data")
def nuls(t):
    t.shell("cat a.bin", "a\0\0b, and a backslash before \\u0000")


@stuck("API Error: 400 messages.3.content.0: Invalid `signature` in `thinking` block")
def stale_signature(t):
    t.reply(t.thought("Hm") | {"signature": STALE_SIGNATURE}, "Done")


@stuck("An image in the conversation exceeds the dimension limit for many-image requests (2000px).")
def wide_images(t):
    for width in (2600, 800, 2400, 800):
        look_at(t, image(width))


@stuck("Request too large (max 32MB).")
def many_images(t):
    for _ in range(MOST_IMAGES + 1):
        look_at(t, image(800))


@stuck("Prompt is too long")
def long_results(t):
    t.growth = 22_000
    for _ in range(8):
        t.shell("cat log", "log " * 4_000)


def refusal(messages):
    """Return the reason why the API would reject these messages, or "" if it would accept them."""
    found = list(blocks(messages))
    images = [block for block in found if block.get("type") == "image"]
    faults = {
        "too many images": len(images) > MOST_IMAGES,
        "a wide image": any(
            struct.unpack(">I", base64.b64decode(each["source"]["data"])[16:20])[0] > 2000 for each in images
        ),
        "too long": sum(len(json.dumps(block)) for block in found if block.get("type") == "tool_result")
        > MOST_CHARACTERS,
        "a NUL": any("\0" in value for block in found for value in block.values() if isinstance(value, str)),
        "a document": any(block.get("type") == "document" for block in found),
        "a vanished tool": any(block.get("tool_name") == "Gone" for block in found),
        "a stale signature": any(block.get("signature") == STALE_SIGNATURE for block in found),
        "an invalid call": any(len(call["name"]) > 200 or "." in call["id"] for call in of_type(found, "tool_use")),
        "an unpaired call": {call["id"] for call in of_type(found, "tool_use")}
        != {each["tool_use_id"] for each in of_type(found, "tool_result")},
    }
    return next((fault for fault, holds in faults.items() if holds), "")


def of_type(found, kind):
    return [block for block in found if block.get("type") == kind]


def blocks(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from blocks(inner)
