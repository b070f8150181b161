"""Records where the tip moved when it left replies behind. analysis/moves.py decides what each such step means."""

from ..transcript.entry import Packed


class Step(Packed):
    row: int  # The first prompt, reply, tool result or summary on the new branch.
    first: int  # The first entry on the new branch, which may come from a hook or a command.
    shown: int  # The row at which the step is displayed: the prompt, or else `first`.
    parent: int  # The parent of `first`.
    base: int  # The last prompt, reply, tool result or summary before the new branch.
    previous: int  # The tip before the step.
    fork: int  # The last entry that both branches share.
    turns_lost: int
    turns_regained: int  # Finished turns on the new branch that the old branch lacked.
    at_turn_start: bool  # The old branch leaves the fork at the start of a turn, not in the middle of one.
    # The rows from which a resuming client would have chosen its tip, just before the step.
    newest: int
    bookmark: int
    repeated: int
