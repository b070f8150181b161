"""The fields of Claude Code's records that tipwatch reads. The decoder skips the rest, which is most of the bytes."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

Tokens = Annotated[int, Meta(ge=0, le=10**12)]


class _Api(Struct, gc=False):
    """The base for objects that come from the API, whose keys are in snake case."""


class _Client(Struct, gc=False, rename="camel"):
    """The base for objects that Claude Code writes, whose keys are in camel case."""


class ContentBlock(_Api):
    type: str = ""
    text: str = ""
    signature: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()


class CacheCreation(_Api):
    ephemeral_1h_input_tokens: Tokens = 0


class Usage(_Api):
    type: str = ""
    model: str = ""  # only in an advisor's iteration
    input_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    output_tokens: Tokens = 0
    cache_creation: CacheCreation | None = None
    speed: str | None = None
    iterations: "list[Usage] | None" = None


class ContextEdit(_Api):
    type: str = ""
    keep: Any = None
    cleared_input_tokens: Tokens = 0


class ContextManagement(_Api):
    edits: tuple[ContextEdit, ...] = ()
    applied_edits: tuple[ContextEdit, ...] = ()


class TypedValue(_Api):
    type: str = ""


class Diagnostics(_Api):
    cache_miss_reason: TypedValue | None = None


class ApiMessage(_Api):
    id: str = ""
    model: str = ""
    content: str | tuple[ContentBlock, ...] = ()
    stop_reason: str | None = None
    usage: Usage | None = None
    diagnostics: Diagnostics | None = None
    context_management: ContextManagement | None = None


class Thinking(_Api):
    type: str = ""
    budget_tokens: Tokens = 0


class Params(_Api):
    model: str = ""
    betas: tuple[str, ...] = ()
    thinking: Thinking | None = None
    context_management: ContextManagement | None = None


class ToolDefinition(_Api):
    name: str = ""
    defer_loading: bool = False


class Shape(_Api):
    system: tuple[ContentBlock, ...] = ()
    tools: tuple[ToolDefinition, ...] = ()


class Segment(_Client):
    head_uuid: str = ""
    anchor_uuid: str = ""
    tail_uuid: str = ""


class CompactMetadata(_Client):
    trigger: str = ""
    pre_tokens: Tokens = 0
    post_tokens: Tokens = 0
    messages_summarized: int | None = None
    preserved_segment: Segment | None = None


class Origin(_Client):
    kind: str = ""


class BilledMessage(_Api):
    id: str = ""
    model: str = ""
    usage: Usage | None = None


class SubagentRecord(_Client):
    """A line of a subagent's transcript, which older clients repeat in a progress entry of the session."""

    message: BilledMessage | None = None
    request_id: str = ""


class Payload(_Client):
    """The body of an attachment or a progress entry."""

    type: str = ""
    hook_name: str = ""
    command_mode: str = ""
    added_names: Raw = Raw()  # This and `removed_names` are declared only so that a skeleton keeps their keys.
    removed_names: Raw = Raw()
    origin: Origin | None = None
    message: SubagentRecord | str | None = None


class ToolOutput(_Client):
    answers: Any = None


class Decision(_Client):
    source: str = ""


class ThinkingMetadata(_Client):
    disabled: bool = False
    max_thinking_tokens: Tokens | None = None


class Record(_Client):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    is_sidechain: bool = False
    timestamp: datetime | None = None
    session_id: str = ""
    version: str = ""
    message: ApiMessage | None = None
    # Prompts and results
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: Origin | None = None
    permission_mode: str = ""
    thinking_metadata: ThinkingMetadata | None = None
    tool_use_result: ToolOutput | str | list[Raw] | None = None
    permission_decision: Decision | None = None
    tool_denial_kind: str = ""
    # Replies
    request_id: str = ""
    is_api_error_message: bool = False
    error: Any = None  # the error's kind in a reply, and an object in a retry notice
    api_error_status: int | None = None
    api_error_is_transient: bool | None = None
    is_aborted_mid_stream: bool = False
    interrupted_by_shutdown: bool = False
    requested_model: str = ""
    effort: str = ""
    # Everything else
    content: Raw = Raw()
    logical_parent_uuid: str | None = None
    compact_metadata: CompactMetadata | None = None
    attachment: Payload | None = None
    data: Payload | None = None
    leaf_uuid: str | None = None
    last_prompt: str = ""
    continued_in_session_id: str = ""
    explicit: bool = False
    query_source: str = ""
    params: Params | None = None
    shape: Shape | None = None


FIELD_NAMES = frozenset(
    name for part in (*_Api.__subclasses__(), *_Client.__subclasses__()) for name in part.__struct_encode_fields__
)
