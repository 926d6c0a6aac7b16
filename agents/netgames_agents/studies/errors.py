"""Putting an error into words."""


def text_of(error: BaseException) -> str:
    """Return its message. Some errors have none."""
    if str(error).strip():
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer agents, cells or workers."
    return f"{type(error).__name__} was raised without a message."
