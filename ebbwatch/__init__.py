"""The library behind the pipeline. From a notebook, start with `ebbwatch.results.load`."""
