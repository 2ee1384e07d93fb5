"""A message for Slack, as a custom notification of Amazon Q Developer in chat applications."""

import html
import json
import re
from collections.abc import Sequence

# AWS drops a notification whose title or description is longer.
LONGEST_TITLE, LONGEST_DESCRIPTION = 250, 8000
_ZERO_WIDTH_SPACE = "\u200b"


def quoted(text: object, longest: int = 1000) -> str:
    """A user's text as code, so that it cannot mention anyone, make a link or end the span."""
    line = "".join(c if c.isprintable() else " " for c in str(text)).replace("`", "'")
    line = re.sub("@(?!sha256:)", f"@{_ZERO_WIDTH_SPACE}", html.escape(line, quote=False))
    return f"`{line if len(line) <= longest else line[: longest - 1] + '…'}`" if line.strip() else "nothing"


def notification(title: str, lines: Sequence[str], where: str) -> str:
    """Lines that do not fit are left out whole."""
    shown, room = [], LONGEST_DESCRIPTION - len(where) - 100
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            shown.append("`asdeployed status` has the rest.")
            break
        shown.append(line)
    content = {
        "textType": "client-markdown",
        "title": title[:LONGEST_TITLE],
        "description": "\n".join([*shown, "", where]),
    }
    return json.dumps({"version": "1.0", "source": "custom", "content": content})
