"""Under each setting, a real client must compact within 5% of the point that tipwatch gives."""

import json
from functools import partial

from tests.lab import product
from tests.lab.sandbox import CONFIG

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-4-6"
PERCENT = {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}
# The model, the settings, and any further arguments or variables with which the client is started.
CASES = {
    "option": (OPUS, {}, ["--autocompact", "200k"], {}),
    "setting": (OPUS, {"autoCompactWindow": 200_000}, [], {}),
    "no-1m": (OPUS, {"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, [], {}),
    "percent": (SONNET, {"env": PERCENT}, [], {}),
    "percent-1m": (OPUS, {"env": PERCENT}, [], {}),
    "percent-in-shell": (SONNET, {}, [], PERCENT),
    "unknown-model": ("acme-large", {"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "128000"}}, [], {}),
    "small-window": (OPUS, {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "50000"}}, [], {}),
    "max-output": (SONNET, {"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "8000"}}, [], {}),
    "mythos": ("claude-mythos-5", {}, [], {}),
    "foundry-4-8": ("claude-opus-4-8", {}, [], {"CLAUDE_CODE_USE_FOUNDRY": "1"}),
    "foundry-5-6": (OPUS, {}, [], {"CLAUDE_CODE_USE_FOUNDRY": "1"}),
}


def compacts_where_predicted(model, settings, arguments, variables, rig):
    path = CONFIG / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    if "CLAUDE_CODE_USE_FOUNDRY" in variables:
        del rig.env["ANTHROPIC_BASE_URL"]
        rig.env |= {"ANTHROPIC_FOUNDRY_BASE_URL": rig.api.url, "ANTHROPIC_FOUNDRY_API_KEY": "made-up"}
    editor = rig.editor("--model", model, *arguments, **variables)
    editor.ask("T1 begin")
    editor.ask("T2 go on")
    point = product.open_sessions()[0]["context"]["compacts_at"]
    for number, share in ((3, 0.95), (5, 1.05)):
        rig.model.context_tokens = round(point * share)
        editor.ask(f"T{number} fill it")
        rig.model.context_tokens = 0
        editor.ask(f"T{number + 1} go on")
        editor.ask("T9 wait for the transcript")
        has_compacted = b'"compact_boundary"' in rig.path.read_bytes()
        assert has_compacted == (share > 1), f"at {share:.0%} of {point:,}, compacted is {has_compacted}"
    return f"compacted within 5% of {point:,}"


CHECKS = {f"compacts-{name}": partial(compacts_where_predicted, *case) for name, case in CASES.items()}
