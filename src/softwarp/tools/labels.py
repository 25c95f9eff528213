"""Numbers that stand for an operation's name and place, while the native checks keep it."""

import threading
from typing import NamedTuple

from softwarp.host.origins import Origin, here


class Label(NamedTuple):
    name: str
    origin: Origin


labels = [Label("work", None)]
_numbers: dict[object, int] = {}
_lock = threading.RLock()


def label_here(name: str) -> int:
    origin = here(native=True)
    with _lock:
        number = _numbers.setdefault((name, *(origin or ())), len(labels))
        if number == len(labels):
            labels.append(Label(name, origin))
    return number
