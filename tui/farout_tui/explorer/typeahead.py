"""Keys act in the order typed, however far ahead of the screen they are.

Textual hands each key at once to whatever has the focus, so the letters typed after a key that opens a
dialog would go to the screen behind it. Here each key waits until the one before has had its effect.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

Typed = events.Key | events.Paste


class TypeAhead:
    def __init__(self, app: App[Any], is_free: asyncio.Event) -> None:
        self._app, self._is_free = app, is_free
        self._waiting: list[Typed] = []
        self._has_more = asyncio.Event()
        self.is_idle = True

    def add(self, event: Typed) -> None:
        self._waiting.append(event)
        self._has_more.set()
        self.is_idle = False

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def clear(self) -> None:
        self._waiting.clear()

    async def run(self, deliver: Callable[[Typed], Awaitable[None]]) -> None:
        while True:
            await self._settled()
            if self._waiting:
                await deliver(self._waiting.pop(0))
            else:
                self.is_idle = True
                self._has_more.clear()
                await self._has_more.wait()

    async def _settled(self) -> None:
        """Until messages have gone up from the focus twice, once for a key and once for what it posted."""
        app, calm = self._app, 0
        while calm < 2 or not self._is_free.is_set():
            calm = calm if self._is_free.is_set() else 0
            await self._is_free.wait()
            target = app.focused or app.screen
            for node in target.ancestors_with_self:
                await _handled(node)
            calm = calm + 1 if target is (app.focused or app.screen) else 0


async def _handled(node: MessagePump) -> None:
    """Until a node has handled the messages that it has now, or is gone."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        ends = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([reached, *ends], return_when=asyncio.FIRST_COMPLETED)
