"""`python -m pipelines` is the `ebbwatch` command."""

from pipelines.cli import app

app(prog_name="ebbwatch")
