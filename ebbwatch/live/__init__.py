"""A study after its test: forecasts, monitoring, its status, messages and the published pages."""
