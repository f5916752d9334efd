"""The kinds of model, and how each is fitted to the folds of a table."""
