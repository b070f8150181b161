"""Reads the API requests that a transcript record reports, with their token usage."""

from collections.abc import Iterator

from .entry import Request, SideRequest, key_of
from .schema import ApiMessage, Payload, Record, SubagentRecord, Usage

_NO_USAGE = Usage()
_OWN_ITERATIONS = ("message", "fallback_message")
_MIN_UNIQUE_ID_CHARS = 16


def request_of(record: Record, message: ApiMessage, thinking: int) -> Request:
    """Return the request that a line of a reply answers."""
    usage = message.usage or _NO_USAGE
    context = _main_iteration(usage) if usage.iterations else usage
    request = _request(_name(message.id or record.uuid, record.request_id), message.model, context, usage.output_tokens)
    request.speed = usage.speed or ""
    request.thinking = thinking
    request.asked_model = record.requested_model
    request.effort = record.effort
    if message.diagnostics and message.diagnostics.cache_miss_reason:
        request.miss_reason = message.diagnostics.cache_miss_reason.type
    return request


def other_iterations(record: Record, message: ApiMessage, usage: Usage) -> Iterator[SideRequest]:
    """Yield the further requests that the server made for one reply, as it does when the model asks an advisor."""
    main = _main_iteration(usage)
    for number, iteration in enumerate(usage.iterations or ()):
        if iteration is not main:
            is_own = iteration.type in _OWN_ITERATIONS
            output = 0 if is_own else iteration.output_tokens  # The reply's own output count includes every step.
            name = f"{_name(message.id, record.request_id)} {number}"
            yield SideRequest(_request(name, iteration.model or message.model, iteration, output), not is_own)


def subagent_request(progress: Payload) -> Iterator[SideRequest]:
    """Yield the subagent's request that a progress entry repeats, if it has one."""
    record = progress.message
    if isinstance(record, SubagentRecord) and (message := record.message) and (usage := message.usage):
        name = _name(message.id, record.request_id)
        yield SideRequest(_request(name, message.model, usage, usage.output_tokens), True)


def _name(message_id: str, request_id: str) -> str:
    """Return what identifies a request. A full message id is enough, and old clients copy it with no request id."""
    return message_id if len(message_id) >= _MIN_UNIQUE_ID_CHARS else message_id + request_id


def _request(name: str, model: str, usage: Usage, output: int) -> Request:
    read = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    is_long = usage.cache_creation is not None and usage.cache_creation.ephemeral_1h_input_tokens > 0
    return Request(key_of(name), model, usage.input_tokens + read + written, read, written, output, is_long)


def _main_iteration(usage: Usage) -> Usage:
    """Return the usage of the main model's last request, which gives the context size.

    With an advisor, the top-level usage is the sum of several requests.
    """
    return next((each for each in reversed(usage.iterations or ()) if each.type in _OWN_ITERATIONS), usage)
