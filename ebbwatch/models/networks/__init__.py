"""Ensembles of small networks: their layers, and their training in JAX."""
