"""Messages name the command's options. Where the explorer has its own way to do the same, this names that."""

import re

# The reader's options stay as they are: only the command line sets them.
_IN_EXPLORER = {
    "add --set": "set",
    "--set ": "",
    "--action ": "",
    "--only": "only",
    "--skip": "skip",
    " with --label": "",
    "with -c": "with the c key",
    "Try --by": "Try groups, with the b key",
}
# Quoted text is the user's own, and is passed over.
_ADVICE = re.compile(rf"(?<!\w)'[^']*'|{'|'.join(_IN_EXPLORER)}")


def as_keys(message: str) -> str:
    return _ADVICE.sub(lambda found: _IN_EXPLORER.get(found[0], found[0]), message)
