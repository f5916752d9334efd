"""What must outlive every rerun: spent months, opened tests, forecasts and their outcomes."""
