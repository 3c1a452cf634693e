"""`python -m tests.screenshot` runs the explorer and saves its screen as docs/explorer.svg."""

import asyncio
import os
import re
import tempfile

from tests.conftest import ROOT
from tests.explorer.driving import explore


async def screenshot():
    async with explore("sample:sensor", (128, 38)) as driver:
        # Two spikes are dropped, and the cursor goes on to some readings in another unit.
        await driver.press("d", "escape")
        picture = driver.app.export_screenshot(title="farout sample:sensor")
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    # The picture must not fetch a font from the web each time it is looked at.
    (ROOT / "docs" / "explorer.svg").write_text(re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        asyncio.run(screenshot())
