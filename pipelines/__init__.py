"""The ways in: Dagster definitions, jobs, automation and the command line."""
