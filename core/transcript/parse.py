"""Parses transcript lines into entries. Each line is parsed independently, so any process can parse any part."""

from itertools import count

from xxhash import xxh3_64_intdigest

from . import phrases
from .api_errors import failure_of
from .calls import index_call
from .decode import BOM, decode, decode_each
from .entry import (
    Bookmark,
    Compaction,
    Continuation,
    CutShort,
    Damage,
    Entry,
    Flag,
    KeptMessages,
    Kind,
    Outcome,
    PromptOpening,
    RepairMarker,
    Setup,
    SlashCommand,
    ThinkingDrop,
    ToolResult,
    key_of,
)
from .prompts import source_of
from .requests import other_iterations, request_of, subagent_request
from .salvage import salvage
from .schema import (
    ApiMessage,
    ContentBlock,
    ContextManagement,
    Origin,
    Params,
    Payload,
    Record,
    Shape,
    ToolOutput,
)

_EMPTY_ANSWERS = tuple(map(str.encode, phrases.EMPTY_ANSWERS))
_COMPACT_JSON_PREFIXES = (b'{"parentUuid":"', b'{"parentUuid":null')
_TOOL_HOOKS = ("PreToolUse", "PostToolUse")
_NO_MESSAGE = ApiMessage()
_KINDS_BY_TYPE = {"attachment": Kind.ATTACHMENT, "progress": Kind.PROGRESS}
_FLAGS_BY_SUBTYPE = {
    "api_error": Flag.MAY_STRAND_REPLY | Flag.RETRY,
    "turn_duration": Flag.ENDS_TURN,
    "scheduled_task_fire": Flag.SCHEDULED,
    "stop_hook_summary": Flag.MAY_STRAND_REPLY,
    "microcompact_boundary": Flag.TRIMMED,
    "model_refusal_fallback": Flag.FALLBACK,
    "model_consent_fallback": Flag.FALLBACK,
    "local_command": Flag.WHILE_IDLE,
    "away_summary": Flag.WHILE_IDLE,
    "informational": Flag.WHILE_IDLE,
}
_FLAGS_BY_PAYLOAD = {
    "bash_progress": Flag.TOOL_OUTPUT,
    "mcp_progress": Flag.TOOL_OUTPUT,
    "deferred_tools_delta": Flag.TOOLS_CHANGED,
    "mcp_instructions_delta": Flag.TOOLS_CHANGED,
    "hook_non_blocking_error": Flag.HOOK_FAILED,
    "hook_error_during_execution": Flag.HOOK_FAILED,
    "hook_cancelled": Flag.HOOK_FAILED,
    "file": Flag.ATTACHES_FILE,
    "already_read_file": Flag.ATTACHES_FILE,
}
_FLAGS_BY_SUMMARY_FAULT = {"": 0, "error": Flag.FAILED, "empty": Flag.BLANK}
_FLAGS_BY_MODE = {"plan": Flag.PLAN_MODE, "bypassPermissions": Flag.NEVER_ASKS, "dontAsk": Flag.NEVER_ASKS}


def parse_line(line: bytes, offset: int) -> list[Entry]:
    """Parse one transcript line, usually into one entry.

    A blank line gives none. A damaged line gives a damage entry, followed by any records that could be salvaged.
    """
    return parse_lines([line], offset, 0)


def parse_lines(lines: list[bytes], offset: int, first_number: int) -> list[Entry]:
    """Parse consecutive transcript lines. All are decoded first, which keeps each stage in the CPU cache."""
    entries = []
    for number, line, record in zip(count(first_number), lines, decode_each(lines)):
        if line[:3] == BOM:
            line = line[3:]
            offset += 3
            record = decode(line)
        if (entry := _entry_of(record, line, offset, number)) is not None:
            entries.append(entry)
        elif line.strip():
            entries += _parse_damaged(line, offset, number)
        offset += len(line)
    return entries


def last_compaction_in(data: bytes) -> Compaction | None:
    """Return the last compaction in a part of a transcript, without parsing the other lines."""
    if (found := data.rfind(b'"compact_boundary"')) < 0:
        return None
    line = data[data.rfind(b"\n", 0, found) + 1 :].partition(b"\n")[0]
    details = (detail for entry in parse_line(line, 0) for detail in entry.details)
    return next((detail for detail in details if isinstance(detail, Compaction)), None)


def _parse_damaged(line: bytes, offset: int, number: int) -> list[Entry]:
    kind, pieces = salvage(line)
    salvaged_entries = []
    for start, end, flags in pieces:
        piece = line[start:end]
        if entry := _entry_of(decode(piece), piece, offset + start, number):
            entry.flags |= flags
            salvaged_entries.append(entry)
    damage = Entry(
        Kind.DAMAGE, details=(Damage(kind, len(salvaged_entries)),), line=number, offset=offset, size=len(line)
    )
    return [damage, *salvaged_entries]


def _entry_of(record: Record | None, data: bytes, offset: int, line: int) -> Entry | None:
    if record is None or not (record.type or record.uuid):
        return None
    stamp = record.timestamp
    when = stamp.timestamp() if stamp and 1970 < stamp.year < 2200 else 0.0
    parent = xxh3_64_intdigest(record.parent_uuid.encode()) if record.parent_uuid else 0  # `key_of`, inlined
    entry = Entry(
        Kind.BOOKKEEPING, 0, record.uuid, parent, when, record.version, record.session_id, line, offset, len(data)
    )
    if not record.uuid:
        _read_bookkeeping(record, entry)
        return entry
    if record.is_sidechain:
        entry.flags = Flag.SIDECHAIN
    if not data.startswith(_COMPACT_JSON_PREFIXES):
        entry.flags |= Flag.NON_COMPACT_JSON
        if not (record.session_id or parent or record.message):
            entry.flags |= Flag.UNFAMILIAR
    if record.type == "assistant":
        _read_reply(record, record.message or _NO_MESSAGE, entry)
    elif record.type == "user":
        _read_user(record, record.message or _NO_MESSAGE, entry)
    else:
        _read_non_message(record, entry)
    if record.interrupted_by_shutdown or record.is_aborted_mid_stream:
        entry.flags &= ~Flag.ENDS_TURN
        entry.details += (CutShort("shutdown" if record.interrupted_by_shutdown else "aborted"),)
    return entry


def _blocks(message: ApiMessage) -> tuple[ContentBlock, ...]:
    return (ContentBlock("text", message.content),) if isinstance(message.content, str) else message.content


def _read_reply(record: Record, message: ApiMessage, entry: Entry) -> None:
    text = ""
    thinking = 0
    for block in _blocks(message):
        if block.type == "tool_use":
            entry.flags |= Flag.CALLS
            entry.calls += (index_call(block.id, block.name, block.input or {}),)
        elif block.type == "text":
            text = block.text
            entry.flags |= Flag.TEXT if text and not text.isspace() else Flag.BLANK
        elif block.type == "thinking":
            thinking += len(block.signature)
    if record.is_api_error_message or message.model == phrases.SYNTHETIC_MODEL:
        _read_synthetic_reply(record, text, entry)
        return
    entry.kind = Kind.REPLY
    entry.request = request_of(record, message, thinking)
    if message.stop_reason == "end_turn" and entry.flags & Flag.TEXT:
        entry.flags |= Flag.ENDS_TURN
    if message.context_management is not None:
        _read_context_edits(message.context_management, entry)
    if message.usage and message.usage.iterations and len(message.usage.iterations) > 1:
        entry.details += tuple(other_iterations(record, message, message.usage))


def _read_synthetic_reply(record: Record, text: str, entry: Entry) -> None:
    if record.is_api_error_message:
        entry.kind = Kind.ERROR
        entry.details = (failure_of(record, text),)
    else:
        entry.kind = Kind.SYNTHETIC_REPLY
        if text == phrases.NO_RESPONSE:
            entry.flags |= Flag.RESUMED


def _read_context_edits(management: ContextManagement, entry: Entry) -> None:
    for edit in management.applied_edits:
        if edit.type.startswith("clear_thinking"):
            entry.details = (ThinkingDrop("cleared", edit.cleared_input_tokens),)
        else:
            entry.flags |= Flag.TRIMMED


def _read_user(record: Record, message: ApiMessage, entry: Entry) -> None:
    text = ""
    for block in _blocks(message):
        if block.type == "tool_result":
            entry.results += (ToolResult(key_of(block.tool_use_id), _outcome(record, block)),)
            if block.is_error:
                entry.flags |= Flag.FAILED
        elif block.type == "text":
            text = block.text  # Keep the last block: editors put their context before the user's text.
            if not text.strip():
                entry.flags |= Flag.BLANK
    if entry.results:
        entry.kind = Kind.RESULT
    elif record.is_compact_summary:
        entry.kind = Kind.SUMMARY
        entry.flags |= _FLAGS_BY_SUMMARY_FAULT[phrases.fault_in_summary(text)]
    else:
        _read_prompt(record, text, entry)


def _outcome(record: Record, block: ContentBlock) -> int:
    outcome = 0
    source = record.permission_decision.source if record.permission_decision else ""
    if block.is_error:
        outcome = Outcome.FAILED
        refused = source == "user_reject" or phrases.DENIED.encode() in bytes(memoryview(block.content)[:200])
        if refused and record.tool_denial_kind != "interrupted":
            outcome |= Outcome.DENIED
    elif isinstance(output := record.tool_use_result, ToolOutput) and output.answers is not None:
        outcome = Outcome.UNANSWERED if output.answers == {} else 0
    elif len(block.content) < phrases.LONGEST_EMPTY_ANSWER:
        outcome = Outcome.UNANSWERED if any(map(bytes(block.content).__contains__, _EMPTY_ANSWERS)) else 0
    if source == "user_temporary":
        outcome |= Outcome.APPROVED
    return outcome


def _read_prompt(record: Record, text: str, entry: Entry) -> None:
    opening = text[:300].lstrip()
    entry.kind = Kind.USER_META
    if opening.startswith(phrases.COMMAND_OPENINGS):
        entry.kind = Kind.COMMAND
        _read_command(opening, entry)
    elif opening.startswith(phrases.INTERRUPT):
        entry.flags |= Flag.INTERRUPT
    elif opening.startswith(phrases.STOP_HOOK):
        entry.flags |= Flag.STOP_BLOCKED
    elif (source := source_of(opening)) != "person":
        entry.kind = Kind.AUTO_PROMPT
        entry.flags |= Flag.SCHEDULED if source == "scheduled" else 0
        entry.details = (RepairMarker(),) if source == "tipwatch" else ()
    elif record.is_meta:
        _read_meta(opening, entry)
    elif not _is_from_user(record.origin):
        entry.kind = Kind.AUTO_PROMPT
    elif opening.startswith(phrases.OUTPUT_OPENINGS):
        entry.flags |= Flag.ENDS_TURN
    else:
        entry.kind = Kind.PROMPT
        entry.details = (PromptOpening(phrases.opening_key(text), _thinking_setting(record)),)
        entry.flags |= _FLAGS_BY_MODE.get(record.permission_mode, 0)
        if opening.startswith(phrases.PLAN):
            entry.flags |= Flag.FRESH


def _read_meta(opening: str, entry: Entry) -> None:
    if opening.startswith(phrases.CONTINUE):
        entry.kind = Kind.AUTO_PROMPT
        entry.flags |= Flag.RESUMED
    elif opening.startswith(phrases.CAVEAT_OPENINGS):
        entry.flags |= Flag.CAVEAT


def _is_from_user(origin: Origin | None) -> bool:
    return origin is None or origin.kind in ("", "human")


def _thinking_setting(record: Record) -> str:
    setting = record.thinking_metadata
    if setting is None:
        return ""
    if setting.max_thinking_tokens is not None:
        return f"{setting.max_thinking_tokens} tokens"
    return "disabled" if setting.disabled else "enabled"


def _read_command(text: str, entry: Entry) -> None:
    if name := phrases.COMMAND_NAME.search(text):
        entry.details = (SlashCommand(name[1]),)
        entry.flags |= {"clear": Flag.FRESH, "exit": Flag.EXITED, "quit": Flag.EXITED}.get(name[1], 0)


def _read_non_message(record: Record, entry: Entry) -> None:
    if record.subtype == "compact_boundary":
        entry.kind = Kind.BOUNDARY
        entry.details = (_compaction(record),)
    elif record.type == "system":
        entry.kind = Kind.SYSTEM
        entry.flags |= _FLAGS_BY_SUBTYPE.get(record.subtype, 0)
        if record.subtype == "local_command":
            _read_command(bytes(record.content)[:300].decode(errors="replace"), entry)
    else:
        entry.kind = _KINDS_BY_TYPE.get(record.type, Kind.UNKNOWN)
    payload = record.attachment or record.data
    # A tool hook's progress is the most common line, and it has no useful information.
    if payload and not (payload.type == "hook_progress" and payload.hook_name.startswith(_TOOL_HOOKS)):
        _read_payload(payload, entry)


def _read_payload(payload: Payload, entry: Entry) -> None:
    entry.flags |= _FLAGS_BY_PAYLOAD.get(payload.type, 0)
    if payload.hook_name == "SessionStart:resume":
        entry.flags |= Flag.RESUMED
    elif payload.hook_name == "SessionStart:clear":
        entry.flags |= Flag.FRESH
    elif payload.hook_name.startswith("UserPromptSubmit"):
        entry.flags |= Flag.WHILE_IDLE
    elif payload.type in ("thinking_stripped", "thinking_drop"):
        entry.details = (ThinkingDrop("stripped" if payload.type == "thinking_stripped" else "dropped"),)
    elif payload.type.startswith("plan_mode"):
        entry.flags |= Flag.PLAN_MODE
    elif payload.type == "max_turns_reached":
        entry.details = (CutShort("turn limit"),)
    elif payload.type == "agent_progress":
        entry.details = tuple(subagent_request(payload))
    elif payload.type == "queued_command":
        is_typed = payload.command_mode in ("", "prompt") and _is_from_user(payload.origin)
        entry.flags |= Flag.QUEUED_PROMPT if is_typed else Flag.NOTIFICATION


def _compaction(record: Record) -> Compaction:
    meta = record.compact_metadata
    if meta is None:
        return Compaction(False, 0, 0, key_of(record.logical_parent_uuid or ""), None)
    kept = meta.preserved_segment
    # After "Summarize from here" the logical parent is an earlier entry, but nothing after it is abandoned.
    follows = ""
    if meta.messages_summarized is None:
        follows = record.logical_parent_uuid or ""
    segment = KeptMessages(*map(key_of, (kept.head_uuid, kept.anchor_uuid, kept.tail_uuid))) if kept else None
    return Compaction(meta.trigger == "auto", meta.pre_tokens, meta.post_tokens, key_of(follows), segment)


def _read_bookkeeping(record: Record, entry: Entry) -> None:
    match record.type:
        case "file-history-snapshot":
            entry.kind = Kind.SNAPSHOT
        case "custom-title":
            entry.kind = Kind.TITLE
            entry.flags = Flag.CUSTOM
        case "ai-title":
            entry.kind = Kind.TITLE
        case "cost-state":
            entry.flags = Flag.EXITED
        case "last-prompt":
            leaf = key_of(record.leaf_uuid or "")
            entry.details = (Bookmark(leaf, record.explicit, phrases.opening_key(record.last_prompt)),)
            # Clients that do not record a leaf write this line only on exit.
            entry.flags = 0 if leaf or record.explicit else Flag.EXITED
        case "api-request" if record.params and record.query_source.startswith(("repl_main", "sdk", "agent")):
            _read_params(record.params, record.query_source, entry)
        case "api-request-shape" if record.shape:
            entry.details = (_shape(record.shape),)
        case "continued-in" if record.continued_in_session_id:
            entry.details = (Continuation(record.continued_in_session_id),)
        case _ if not record.session_id and not record.type.startswith(("file-history", "summary")):
            entry.flags = Flag.UNFAMILIAR


def _read_params(params: Params, source: str, entry: Entry) -> None:
    thinking = params.thinking
    values = {
        "mode": "headless" if source.startswith("sdk") else "interactive",
        "betas": " ".join(sorted(params.betas)),
        "thinking": f"{thinking.type} {thinking.budget_tokens or ''}".strip() if thinking else "disabled",
    }
    entry.details = (Setup(values),)
    if params.context_management is None:
        return
    for edit in params.context_management.edits:
        if edit.type.startswith("clear_thinking") and edit.keep not in ("all", None, {"type": "all"}):
            entry.details += (ThinkingDrop("limited"),)


def _shape(shape: Shape) -> Setup:
    prompt = "".join(block.text for block in shape.system)
    loaded = " ".join(sorted(tool.name for tool in shape.tools if not tool.defer_loading))
    return Setup({"system prompt": f"#{key_of(prompt) % 10**6:06}", "tools": loaded})
