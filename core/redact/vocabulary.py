"""The allowlist of transcript values that may be exported without the user's consent. None reveals anything private."""

import re

from ..transcript import phrases, record_types, tools

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PUBLIC_PATTERNS = re.compile(
    rf"""{UUID.pattern}
    | \d{{1,3}}\.\d{{1,3}}\.\d{{1,4}}
    | claude-(?:\d-(?:\d-)?)?(?:{"|".join(phrases.MODEL_FAMILIES)})(?:-\d{{1,2}}){{0,2}}(?:-20\d{{6}})?(?:\[1m\])?
    | (?:(?:claude|code|interleaved|thinking|context|management|1m|per|turn|control|mid|conversation|tool|changes|token
        |count|advanced|use|effort|display|updates|fine|grained|streaming|oauth|prompt|caching|scope|redact|fast|mode
        |structured|outputs|web|search|extended|cache|ttl|clear)[-_]){{1,6}}20\d\d-?\d\d-?\d\d
    """,
    re.VERBOSE | re.ASCII,
)
COMMANDS = frozenset(
    """add-dir advisor agents branch clear compact config context cost doctor effort exit export fast help hooks ide
    init login mcp memory model output-style permissions plan plugin quit reload-plugins rename resume review rewind
    status usage""".split()  # noqa: SIM905
)
_PUBLIC_WORDS = frozenset(
    """compact_boundary microcompact_boundary api_error stop_hook_summary turn_duration local_command away_summary
    informational model_refusal_fallback model_consent_fallback thinking_stripped thinking_drop plan_mode plan_mode_exit
    plan_mode_reentry hook_success hook_progress SessionStart:startup SessionStart:resume SessionStart:clear
    SessionStart:compact UserPromptSubmit text thinking redacted_thinking tool_use tool_result image document message
    advisor_message end_turn auto manual human plan default all adaptive enabled disabled tokens low medium high
    xhigh max user_temporary user_reject config hook interrupted user-rejected model_changed
    system_changed tools_changed messages_changed previous_message_not_found unavailable repl_main_thread sdk agent
    queued_command prompt task-notification scheduled_task_fire bash_progress mcp_progress bypassPermissions dontAsk
    deferred_tools_delta mcp_instructions_delta hook_non_blocking_error hook_cancelled
    cli sdk-cli sdk-ts sdk-py claude-vscode claude-desktop
    authentication_failed billing_error model_not_found rate_limit max_turns_reached agent_progress fallback_message
    fast bg background repair fork enqueue dequeue
    Agent Task Glob Grep Skill ToolSearch WebFetch WebSearch""".split()  # noqa: SIM905
) | {phrases.SYNTHETIC_MODEL, *tools.BUILT_IN, *record_types.KNOWN}


def is_public(word: str) -> bool:
    return word in _PUBLIC_WORDS or _PUBLIC_PATTERNS.fullmatch(word) is not None
