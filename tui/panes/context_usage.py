"""What fills the context, at a glance."""

from textual.content import Content
from textual.widget import Widget

from tipwatch.core.views.context_usage import UsageShare, UsageSummary

from .rows import gauge, spread

_BESIDE_THE_CHART_FROM = 78  # columns
_NAME, _SIZE = 13, 6


class ContextUsage(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "What fills it"
        self._glance = UsageSummary()

    def show(self, glance: UsageSummary, screen_width: int) -> None:
        has_room = bool(glance.parts) and screen_width >= _BESIDE_THE_CHART_FROM
        if self.display != has_room:
            self.display = has_room
        if glance != self._glance:
            self._glance = glance
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        parts, largest = self._glance
        last = []
        if largest and height > 3:
            last = [spread(Content(f"largest: {largest.name}"), Content(largest.size), width).stylize("$dim")]
        lines = [_draw(part, parts[0].tokens, width) for part in parts[: height - len(last)]]
        return Content("\n").join([*lines, *last])

    async def on_click(self) -> None:
        await self.run_action("screen.open('explore')")


def _draw(part: UsageShare, largest: int, width: int) -> Content:
    bar = gauge(part.tokens / largest, max(width - _NAME - _SIZE - 1, 0), "$primary")
    return Content(f"{part.name:<{_NAME}}{part.size:>{_SIZE}} ") + bar
