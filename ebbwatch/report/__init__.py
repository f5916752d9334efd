"""The report of a study, and the overview of a project."""
