"""Records the environment variables that move a session's compaction point. Only the client's own children see them."""

import os
from contextlib import suppress

from ..client import processes
from ..client.settings import COMPACTION_VARIABLES
from ..errors import TipwatchError
from ..store.journal import Journal, ReportedVariables


def record_variables(journal: Journal, client_pid: int | None = None) -> None:
    """Record the variables if they have changed. Given the client's pid, also record its `--autocompact` option."""
    events = (event for event in reversed(journal.read()) if isinstance(event, ReportedVariables))
    known = next(events, ReportedVariables({}, ""))
    option = known.autocompact
    if client_pid is not None:
        option = processes.flag_value("--autocompact", processes.arguments_of(client_pid))
    current = ReportedVariables(
        {name: os.environ[name][:20] for name in COMPACTION_VARIABLES if name in os.environ}, option[:20]
    )
    if current != known:
        with suppress(TipwatchError):  # The compaction point then goes by the settings files.
            journal.add(current)
