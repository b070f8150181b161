"""A tiny MCP wiki on stdio: one page in a JSON file, and the last write wins. The client runs this as a script."""

import json
import sys
from pathlib import Path


def tool(name, description, *fields, **extra):
    schema = {"type": "object", "properties": {field: {"type": "string"} for field in fields}, "required": fields}
    return {"name": name, "description": description, "inputSchema": schema, **extra}


TOOLS = [
    tool("get_page", "Read a wiki page.", "page_id", annotations={"readOnlyHint": True}),
    tool("update_page", "Replace the body of a wiki page.", "page_id", "body"),
]


def answer(call, store):
    match call:
        case {"method": "initialize", "params": {"protocolVersion": protocol}}:
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "wiki", "version": "1"}}
            return {"result": {"protocolVersion": protocol, **about}}
        case {"method": "tools/list"}:
            return {"result": {"tools": TOOLS}}
        case {"method": "tools/call", "params": {"name": name, "arguments": arguments}}:
            if name == "update_page":
                page = json.loads(store.read_text())
                store.write_text(json.dumps({**page, "version": page["version"] + 1, "body": arguments["body"]}))
            return {"result": {"content": [{"type": "text", "text": store.read_text()}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for call in map(json.loads, sys.stdin):
        if "id" in call:
            print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer(call, Path(sys.argv[1]))}), flush=True)
