def size(bars):
    return bars["close"].pct_change().abs()
