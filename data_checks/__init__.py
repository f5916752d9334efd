"""Great Expectations suites, one module a stage."""
