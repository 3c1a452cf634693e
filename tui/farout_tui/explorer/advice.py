"""How the explorer words the options in a message."""

from farout.messages import Option, as_flag, worded


def with_keys(message: str) -> str:
    return worded(message, _as_key)


def _as_key(option: Option) -> str:
    match option:
        case Option("columns"):
            return "the c key"
        case Option("by"):
            return "groups, with the b key"
        case Option("only" | "skip" as name):
            return name
        case Option("params" | "action", value, lead):
            return f"set {value}" if lead else str(value)
        case Option("label", None, lead) if lead:  # it has no key to name
            return ""
    return as_flag(option)  # only the command line sets the others, such as the reader's
