from lib import size


def calm(bars):
    return size(bars).rolling(10).mean()
