from .vol import size
