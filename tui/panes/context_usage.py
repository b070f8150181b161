"""The context usage pane summarises what fills the context."""

from textual.content import Content
from textual.widget import Widget

from tipwatch.core.views.context_usage import UsageShare, UsageSummary

from .rows import gauge, spread

_MIN_SCREEN_WIDTH = 78  # The pane is hidden on a narrower screen.
_NAME_WIDTH = 13
_SIZE_WIDTH = 6


class ContextUsage(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "What fills it"
        self._summary = UsageSummary()

    def show(self, summary: UsageSummary, screen_width: int) -> None:
        has_room = bool(summary.parts) and screen_width >= _MIN_SCREEN_WIDTH
        if self.display != has_room:
            self.display = has_room
        if summary != self._summary:
            self._summary = summary
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        parts, largest = self._summary
        last = []
        if largest and height > 3:
            last = [spread(Content(f"largest: {largest.name}"), Content(largest.size), width).stylize("$dim")]
        lines = [_draw(part, parts[0].tokens, width) for part in parts[: height - len(last)]]
        return Content("\n").join([*lines, *last])

    async def on_click(self) -> None:
        await self.run_action("screen.open('explore')")


def _draw(part: UsageShare, largest: int, width: int) -> Content:
    bar = gauge(part.tokens / largest, max(width - _NAME_WIDTH - _SIZE_WIDTH - 1, 0), "$primary")
    return Content(f"{part.name:<{_NAME_WIDTH}}{part.size:>{_SIZE_WIDTH}} ") + bar
