"""A move of the tip that left replies behind. This is its geometry; what it means is decided in analysis/moves.py."""

from ..transcript.entry import Packed


class Step(Packed):
    row: int  # the first spoken entry on the new branch
    first: int  # the first entry on the new branch, which may be a hook's or a command's
    shown: int  # where a reader sees it: the prompt, or else `first`
    parent: int  # what `first` hangs from
    base: int  # the last spoken entry above the new branch
    previous: int  # the tip that was left
    fork: int  # the last entry that both branches share
    turns_lost: int
    turns_regained: int  # finished turns on the new branch that the old one lacked
    at_turn_start: bool  # the old branch leaves the fork with a new turn, not in the middle of one
    # What a resuming client would have gone by, just before the step.
    newest: int
    bookmark: int
    repeated: int
