"""Great Expectations suites. Each kind of study has a module here that lists its suites by stage."""
