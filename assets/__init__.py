"""Dagster assets. Each kind of study has a module here, named after it, whose `ASSETS` are its pipeline."""
