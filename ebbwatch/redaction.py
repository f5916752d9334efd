"""URLs without their secrets. A password, a path and a query can each hold one, so only the host is kept."""

import re

from ebbwatch.files import digest

_REMOVED = "/..."
# A URL runs to the end of the quotes that it opens, and elsewhere to the next space or quote.
_URL = re.compile(
    r"""(?<=")https?://(?:[^"\\\n]|\\.)*  |  (?<=')https?://(?:[^'\\\n]|\\.)*  |  https?://[^\s"']*""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# After a password with a slash in it, or before a token with an at sign, the host cannot be told.
_HOST = re.compile(r"(?:[^/?#]*@)?([\w.-]+(?::\d+)?)(?:[/?#][^@]*)?")
_ALREADY_CUT = re.compile(r"https?://[\w.:-]*(?:/\.\.\.[0-9a-f]{0,8})?", re.IGNORECASE)


def without_secrets(text: str, *, tell_apart: bool = False) -> str:
    """The text with each URL cut down to its host. `tell_apart` adds a short digest of what was cut."""

    def cut(match: re.Match[str]) -> str:
        url = match[0]
        if _ALREADY_CUT.fullmatch(url):
            return url
        scheme, _, rest = url.partition("://")
        host = _HOST.fullmatch(rest)
        return f"{scheme}://{host[1] if host else ''}{_REMOVED}{digest(url)[:8] if tell_apart else ''}"

    return _URL.sub(cut, text)
