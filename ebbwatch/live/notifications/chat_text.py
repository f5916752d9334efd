"""Text for a chat: it mentions nobody, formats nothing, and fits in one message."""

import re

# Mentions and tags are written with these in every service, and few offer a way to escape them.
_LOOKALIKES = str.maketrans("@<>", "＠＜＞")
_MARKDOWN = re.compile(r"[\\*_~`|\[\]]|^[#-]", re.MULTILINE)
_CUT = "\n(Cut short. The rest is in reports/index.html.)"
# Apprise's own escapes can lengthen the text.
_SPARE_BYTES = 100


def inert(text: str) -> str:
    return text.translate(_LOOKALIKES).replace("](", "] (")


def without_markdown(text: str) -> str:
    """For Discord, which reads Markdown even in plain text."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def fitted(text: str, limit: int) -> str:
    """The lines that fit in `limit` bytes. Sent in pieces, a message could arrive in part, and then twice."""
    room = limit - _SPARE_BYTES
    if len(text.encode()) <= room:
        return text
    start = text.encode()[: room - len(_CUT)].decode(errors="ignore")
    return (start.rpartition("\n")[0] or start) + _CUT
