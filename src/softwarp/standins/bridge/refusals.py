"""How an entry fails. Each library has its own numbers for the common causes."""

import threading

_latest = threading.local()


def note_cause(cause: str) -> None:
    """Why this thread's call is about to fail, where its status says too little."""
    _latest.cause = cause


def take_cause() -> str:
    return str(vars(_latest).pop("cause", ""))


class Refusal(Exception):
    """Ends a call with this code."""

    def __init__(self, status: int) -> None:
        self.status = status


class InvalidValue(Exception):
    """Such as a null pointer where a value is needed."""


class Unsupported(Exception):
    """softwarp lacks what the call asks for."""


class DriverRefusal(Exception):
    """The driver has refused what a library asked of it."""
