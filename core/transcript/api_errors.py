"""Classifies the error of a failed request, from the fields that newer clients record and from its text."""

import re

from .entry import AccountProblem, ApiFailure, Refusal, key_of
from .schema import Record

UNPARSABLE_CALL = "tool call could not be parsed"
# The first match classifies the error. The patterns are plain text, so a redacted skeleton can keep them.
REFUSALS: dict[Refusal, tuple[str, ...]] = {
    "image": (
        "image exceeds",
        "dimension limit",
        "image dimensions",
        "image was too large",
        "could not process image",
        "image.source",
    ),
    "document": ("pdf too large", "pdf", "document.source", "document block"),
    "request-setup": ("anthropic-beta", "invalid beta"),
    "too-large": ("request too large", "request_too_large", "error: 413", "exceeds the maximum size"),
    "too-long": (
        "prompt is too long",
        "autocompact is thrashing",
        "exceed context limit",
        "context length",
        "context window",
    ),
    "vanished-tool": ("tool reference", "tool_reference", "not found in available tools"),
    "thinking": ("thinking", "signature"),
    "empty-text": ("non-empty", "non-whitespace", "empty text"),
    "previous-id": ("previous_message_id",),
    "encoding": ("low surrogate", "not valid json", "null byte", "null character"),
    "invalid-field": ("string should", "input should", "inputs are not permitted", "field required", "tool_use."),
    "tool-pairing": ("tool_use", "tool_result", "tool use concurrency", "tool_call"),
    "policy": ("usage policy", "can't help with this", "unable to respond to this request", "content filtering"),
    "other": ("api error: 400", "invalid_request_error"),
    "unknown": ("unknown error",),
}
_ACCOUNT_PROBLEMS: dict[AccountProblem, tuple[str, ...]] = {
    "billing": (
        "credit balance",
        "extra usage is required",
        "usage credits are required",
        "payment required",
        "billing",
    ),
    "login": ("/login", "invalid api key", "invalid x-api-key", "authentication_error", "failed to authenticate"),
    "access": ("have access to", "permission_error", "has been disabled", "not available on your", "not authorized"),
}
_PROBLEMS_BY_KIND: dict[str, AccountProblem] = {
    "billing_error": "billing",
    "authentication_failed": "login",
    "model_not_found": "access",
}
_PROBLEMS_BY_STATUS: dict[int, AccountProblem] = {401: "login", 402: "billing", 403: "access"}
_STATUS = re.compile(r"error:? \(?(\d{3})\b")
# The path of a field that Claude Code sets for every request, unlike those under `messages`.
_SETUP_FIELD = re.compile(
    r"(?<![\w.])(?:(?:system|tools|tool_choice|metadata|output_config)\.\w|context_management[.:]|thinking\.(?:type|bud))"
)
# Errors that the conversation does not cause: limits, overload, network failures and authentication.
_TRANSIENT_ERROR = re.compile(
    r"credit balance|billing|quota|usage limit|extra usage|rate.?limit|overloaded|capacity|high (?:load|demand)"
    r"|error:? \(?(?:5\d\d|429|40[1238])|server error|unavailable|mid-response|malformed response|output token"
    r"|connect|socket|network|time[d ]*out|fetch failed|terminated|stalled|abort|certificate|\bssl\b|proxy|\beconn"
    r"|log ?in\b|authenticat|api key|oauth|credentials|organization|subscription"
)
_NUMBER_OR_ID = re.compile(r"[\w-]*\d[\w-]*")
_USAGE_LIMIT = re.compile(
    r"(?i)(?:hit|reached) your [\w -]{0,30}limit|usage limit|limit reached|extra usage|credit balance"
)


def failure_of(record: Record, text: str) -> ApiFailure:
    if record.api_error_is_transient:
        return ApiFailure(None, is_usage_limit(text))
    problem = _account_problem(record, text)
    is_unparsable = UNPARSABLE_CALL in text[:300]
    has_other_cause = (
        problem or is_unparsable or (record.api_error_status or 0) >= 500 or record.api_error_status == 429
    )
    return ApiFailure(
        None if has_other_cause else classify_api_error(text),
        is_usage_limit(text) and not problem,
        key_of(_NUMBER_OR_ID.sub("", text[:300])),
        problem,
        is_unparsable,
    )


def public_phrase(text: str) -> str:
    """Return a fixed phrase that is classified as the given error is, for a skeleton."""
    if problem := _problem_in(text):
        return _ACCOUNT_PROBLEMS[problem][0]
    if UNPARSABLE_CALL in text[:300]:
        return UNPARSABLE_CALL
    refusal = classify_api_error(text)
    return REFUSALS[refusal][0] if refusal else ""


def classify_api_error(text: str) -> Refusal | None:
    """Classify the error with which the API rejected a request. Return None for a transient error."""
    lowered = text[:2000].lower()
    refusal = next((name for name, phrases in REFUSALS.items() if any(phrase in lowered for phrase in phrases)), None)
    if _SETUP_FIELD.search(lowered) and "messages." not in lowered:
        refusal = "request-setup"
    if refusal and refusal not in ("other", "unknown"):
        return None if re.search(r"error: (?:5\d\d|429)|rate.?limit|extra usage", lowered) else refusal
    # A redacted skeleton replaces a transient error with a single word.
    if _TRANSIENT_ERROR.search(lowered) or is_usage_limit(text) or " " not in text.strip():
        return None
    return refusal or "unknown"


def is_usage_limit(error: str) -> bool:
    """Return whether an error says that the account has reached a usage limit, which retrying cannot fix."""
    return _USAGE_LIMIT.search(error[:300]) is not None


def _account_problem(record: Record, text: str) -> AccountProblem | None:
    recorded = _PROBLEMS_BY_STATUS.get(record.api_error_status or 0) or _PROBLEMS_BY_KIND.get(str(record.error))
    return None if _resets(text) else _problem_in(text) or recorded


def _problem_in(text: str) -> AccountProblem | None:
    if _resets(text):
        return None
    lowered = text[:500].lower()
    named = (name for name, phrases in _ACCOUNT_PROBLEMS.items() if any(phrase in lowered for phrase in phrases))
    status = _STATUS.search(lowered)
    return next(named, None) or _PROBLEMS_BY_STATUS.get(int(status[1]) if status else 0)


def _resets(text: str) -> bool:
    """Return whether an error names a limit that resets, which waiting cures."""
    return "resets" in text[:500].lower() or "usage limit" in text[:500].lower()
