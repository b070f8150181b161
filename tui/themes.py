"""Defines the dark and light themes. Both are muted, and reserve colour for what needs attention.

Every colour is in the 256-colour palette, because a terminal with only those turns a tinted grey into navy or pink.
"""

from textual.theme import Theme

DARK = Theme(
    name="tipwatch-dark",
    primary="#87afd7",
    success="#87d787",
    warning="#d7af5f",
    error="#ff8787",
    foreground="#dadada",
    background="#121212",
    surface="#121212",
    panel="#262626",
    variables={
        "dim": "#949494",
        "frame": "#444444",
        "cursor-row": "#3a3a3a",
        "selected-row": "#262626",
        "track": "#303030",
        "waiting": "#d7afff",
    },
)
LIGHT = Theme(
    name="tipwatch-light",
    primary="#005faf",
    success="#008700",
    warning="#af5f00",
    error="#d70000",
    foreground="#262626",
    background="#ffffff",
    surface="#ffffff",
    panel="#eeeeee",
    dark=False,
    variables={
        "dim": "#6c6c6c",
        "frame": "#c6c6c6",
        "cursor-row": "#dadada",
        "selected-row": "#eeeeee",
        "track": "#dadada",
        "waiting": "#8700d7",
    },
)
# The colour of each finding level, verdict and session state.
COLOURS = {
    "alarm": "$error",
    "warning": "$warning",
    "notice": "$dim",
    "ok": "$success",
    "unknown": "$dim",
    "waiting": "$waiting",
    "working": "$primary",
    "idle": "$dim",
    "closed": "$dim",
    "finished": "$success",
    "done": "$success",
    "stopped": "$warning",
}
