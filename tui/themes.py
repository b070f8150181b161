"""Defines the dark and light themes. Both are muted, and reserve colour for what needs attention."""

from textual.theme import Theme

DARK = Theme(
    name="tipwatch-dark",
    primary="#7aa7e8",
    success="#74c49a",
    warning="#e6b85c",
    error="#f0707a",
    foreground="#d5d9e1",
    background="#15181e",
    surface="#15181e",
    panel="#232833",
    variables={"dim": "#838c9e", "frame": "#394050", "cursor-row": "#2a3140", "track": "#262c38", "waiting": "#c9a0f0"},
)
LIGHT = Theme(
    name="tipwatch-light",
    primary="#2b62b0",
    success="#1f7a4d",
    warning="#946000",
    error="#c22f3a",
    foreground="#24272e",
    background="#fbfaf7",
    surface="#fbfaf7",
    panel="#eceae4",
    dark=False,
    variables={"dim": "#6a7180", "frame": "#c9c8c3", "cursor-row": "#e2e7f0", "track": "#e6e5e0", "waiting": "#7b3fb8"},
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
    "done": "$dim",
    "stopped": "$warning",
}
