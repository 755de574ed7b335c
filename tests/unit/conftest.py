import pytest
from ansible.utils.display import Display


@pytest.fixture
def warned(monkeypatch):
    messages = []
    monkeypatch.setattr(Display(), "warning", messages.append)
    return messages
