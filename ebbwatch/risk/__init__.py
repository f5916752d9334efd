"""The risk study: next month's volatility, drawdown and return, as whole distributions, for one market or many."""
