def calm(bars):
    return bars["close"].pct_change().abs().rolling(10).mean()
