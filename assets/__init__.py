"""Dagster assets: each takes its inputs, calls the library, and checks the result."""
