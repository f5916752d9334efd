"""The Dagster UI and daemon for one project, on the loopback address.

These are the three services of a Dagster deployment: a code server, and the webserver and the daemon that share it.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests

from ebbwatch.errors import EbbwatchError, StudyError
from ebbwatch.files import file_digest
from ebbwatch.workspace.kinds import kind_of
from ebbwatch.workspace.project import Project
from pipelines.badges import RELOADED, read_badges
from pipelines.home import PACKAGES, prepare_home
from pipelines.timetable import Timetable, timetable_of

HOST = "127.0.0.1"
_LOCATION = "ebbwatch"
_STARTING_SECONDS, _WATCH_SECONDS, _STOPPING_SECONDS = 0.1, 2, 30
_RELOAD = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{_LOCATION}") {{ __typename }} }}'


class _Services:
    """The Dagster processes that have been started for a project."""

    def __init__(self, project: Project) -> None:
        self.home = prepare_home(project)
        self.environment = os.environ | {"DAGSTER_HOME": str(self.home), "EBBWATCH_PROJECT": str(project.root)}
        self.environment[RELOADED] = "1"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, program: str, *arguments: object) -> None:
        # The commands of a tool's dependencies are installed beside its Python, and not on the PATH.
        executable = shutil.which(program, path=sysconfig.get_path("scripts")) or program
        command = [executable, *map(str, arguments), "--log-level", "warning"]
        self.processes[name] = subprocess.Popen(command, cwd=self.home, env=self.environment)

    def watch(self, seconds: float) -> None:
        """Wait, and then raise if any of them has ended."""
        time.sleep(seconds)
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise EbbwatchError(
                    f"Dagster's {name} stopped with status {process.returncode}, so the UI is closing. "
                    "Mend any fault shown above, and start it again."
                )

    def wait_until_listening(self, address: dict[str, Any]) -> None:
        while not _is_listening(address):
            self.watch(_STARTING_SECONDS)

    def stop(self) -> None:
        """The code server goes last, so that the others never miss it."""
        for process in reversed(self.processes.values()):
            process.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(_STOPPING_SECONDS)
            process.kill()
            process.wait()


def serve(project: Project, port: int) -> int:
    """Serve until interrupted, reloading when a study file comes or goes, or changes its kind, timetable or badges."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise StudyError(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    print(f"Starting the UI for {project.root} at http://{HOST}:{port}. Ctrl-C stops it.", file=sys.stderr)
    # A background job starts with SIGINT ignored. Dagster would inherit that, and then ignore SIGTERM as well.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    loaded = _graph(project), read_badges(project)
    with suppress(KeyboardInterrupt), _running(project, port) as services:
        while True:
            services.watch(_WATCH_SECONDS)
            if (current := (_graph(project), read_badges(project))) != loaded and _reload(port):
                loaded = current
    return 0


@contextmanager
def _running(project: Project, port: int) -> Iterator[_Services]:
    """Start each service once the one before it answers: two that create the instance's tables at once collide."""
    services = _Services(project)
    with TemporaryDirectory() as folder:
        address = _code_server_address(Path(folder))
        workspace = Path(folder, "workspace.yaml")
        locations = {"load_from": [{"grpc_server": address | {"location_name": _LOCATION}}]}
        workspace.write_text(json.dumps(locations, ensure_ascii=False), encoding="utf-8")
        listen = [f"--{option}={value}" for option, value in address.items()]
        code = ["--module-name", "pipelines.definitions", "--working-directory", PACKAGES, "--location-name", _LOCATION]
        web = ["--host", HOST, "--port", port, "--dagster-log-level", "warning"]
        try:
            services.start("code server", "dagster", "code-server", "start", *listen, *code)
            services.wait_until_listening(address)
            services.start("webserver", "dagster-webserver", "--workspace", workspace, *web)
            services.wait_until_listening({"host": HOST, "port": port})
            services.start("daemon", "dagster-daemon", "run", "--workspace", workspace)
            yield services
        finally:
            services.stop()


def _code_server_address(private_folder: Path) -> dict[str, Any]:
    """A socket that only this user can reach or, as Dagster has none on Windows, a free port."""
    if sys.platform == "win32":
        with socket.create_server((HOST, 0)) as free:
            return {"host": HOST, "port": free.getsockname()[1]}
    return {"socket": str(private_folder / "code")}


def _is_listening(address: dict[str, Any]) -> bool:
    if "socket" in address:
        return Path(address["socket"]).exists()
    with suppress(OSError), socket.create_connection((address["host"], address["port"]), timeout=1):
        return True
    return False


def _graph(project: Project) -> dict[str, tuple[str, Timetable]]:
    """What the definitions take from the study files."""
    graph = {}
    for name in project.names():
        with suppress(OSError):
            graph[name] = _place_in_graph(project, name, file_digest(project.studies / f"{name}.toml"))
    return graph


@lru_cache(maxsize=1024)
def _place_in_graph(project: Project, name: str, _contents: str) -> tuple[str, Timetable]:
    return kind_of(project, name), timetable_of(project, name)


def _reload(port: int) -> bool:
    with suppress(requests.RequestException), requests.Session() as session:
        session.trust_env = False
        return session.post(f"http://{HOST}:{port}/graphql", json={"query": _RELOAD}, timeout=300).ok
    return False
