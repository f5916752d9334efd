"""The Dagster UI and daemon for one project, on the loopback address."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import requests

from ebbwatch.errors import StudyError
from ebbwatch.workspace.project import Project
from pipelines.home import prepare_home

HOST = "127.0.0.1"
_WATCH_SECONDS = 2
_RELOAD = 'mutation { reloadRepositoryLocation(repositoryLocationName: "ebbwatch") { __typename } }'


def serve(project: Project, port: int) -> int:
    """Serve until interrupted, reloading when a study file comes, goes or changes its kind."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise StudyError(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    home = prepare_home(project)
    command = [sys.executable, "-m", "dagster", "dev", "--host", HOST, "--port", str(port), "--log-level", "warning"]
    environment = os.environ | {"DAGSTER_HOME": str(home), "EBBWATCH_PROJECT": str(project.root)}
    environment.setdefault("PYTHONWARNINGS", "ignore:Function `dev_command` is superseded")
    print(f"Starting the UI for {project.root} at http://{HOST}:{port}. Ctrl-C stops it.", file=sys.stderr)
    # A background job starts with SIGINT ignored. Dagster would inherit that, and then ignore SIGTERM as well.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    loaded = _graph(project)
    with subprocess.Popen(command, cwd=home, env=environment) as server:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return server.wait(_WATCH_SECONDS)
                if (current := _graph(project)) != loaded and _reload(port):
                    loaded = current
        except KeyboardInterrupt:
            return 0
        finally:
            server.terminate()


def _graph(project: Project) -> dict[str, str]:
    return {name: project.kind(name) for name in project.names()}


def _reload(port: int) -> bool:
    with suppress(requests.RequestException), requests.Session() as session:
        session.trust_env = False
        return session.post(f"http://{HOST}:{port}/graphql", json={"query": _RELOAD}, timeout=300).ok
    return False
