import pytest

from farout_tui.explorer import controller


@pytest.fixture(autouse=True)
def _no_timer_ends_a_chart(monkeypatch):
    """Else the chart after a decision would depend on how busy the machine is."""
    monkeypatch.setattr(controller, "LINGER", 1000)
