"""Judging predictions: the threshold, the scores, the verdict and what lies behind them."""
