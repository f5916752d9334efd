"""Real servers on 127.0.0.1, started and stopped by the tests."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import requests


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, log, **options):
    with log.open("a") as output:
        process = psutil.Popen([*map(str, command)], stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.3)
    return answer


def ask(address, query, **variables):
    return requests.post(f"{address}/graphql", json={"query": query, "variables": variables}, timeout=120).json()[
        "data"
    ]


def studies_in(address):
    return {node["groupName"] for node in ask(address, "{ assetNodes { groupName } }")["assetNodes"]}


def ui_is_loaded(address):
    with suppress(requests.ConnectionError):
        return studies_in(address)


def runs_in(address):
    """Each run's job and status, newest first."""
    query = "{ runsOrError { ... on Runs { results { jobName status } } } }"
    return [(run["jobName"], run["status"]) for run in ask(address, query)["runsOrError"]["results"]]
