import sys
from contextlib import ExitStack

import pytest

from tests.servers.loopback import free_port, running, ui_is_loaded, wait_for


@pytest.fixture
def ui(tmp_path):
    """Start `ebbwatch ui` in a folder, and return its address once it has loaded."""
    with ExitStack() as servers:

        def start(folder, command=(sys.executable, "-P", "-m", "pipelines", "ui")):
            port = free_port()
            servers.enter_context(running([*command, "--port", port], tmp_path / "ui.log", cwd=folder))
            wait_for(lambda: ui_is_loaded(f"http://127.0.0.1:{port}"))
            return f"http://127.0.0.1:{port}"

        yield start
