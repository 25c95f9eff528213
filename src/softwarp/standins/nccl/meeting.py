"""How the ranks of a new communicator find each other.

One thread may play several ranks in a group. So this is a generator, which yields wherever it is
about to wait for what the others do in the same step.
"""

import itertools
import os
import select
import socket
import struct
import time
from collections.abc import Generator, Iterable
from typing import TypeVar

from softwarp import settings
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import Refusal

T = TypeVar("T")
Steps = Generator[None, None, T]
CONTROL, COLLECTIVE, PAIRWISE = CHANNELS = range(3)
Sockets = dict[tuple[int, int], socket.socket]  # by the peer and the channel
_PATIENCE, _INTERVAL = 600, 0.005  # seconds
_GREETING, _CREDENTIALS = struct.Struct("3i"), struct.Struct("3i")


class Result(Enumeration, name="ncclResult_t", prefix="nccl"):
    Success, UnhandledCudaError, SystemError, InternalError, InvalidArgument = range(5)
    InvalidUsage, RemoteError, InProgress = 5, 6, 7


last_error = ""


def failure(result: Result, reason: str) -> Refusal:
    global last_error
    last_error = reason
    raw.say_once(f"NCCL: {reason}")
    return Refusal(result)


def _address(token: bytes, rank: int) -> str:
    """It is abstract, so it is in no folder and ends with its socket."""
    return f"\0softwarp-nccl-{token.hex()}-{rank}"


def _is_ours(peer: socket.socket) -> bool:
    """Other users can see the address."""
    _, user, _ = _CREDENTIALS.unpack(
        peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    )
    return bool(user == os.geteuid())


def _pause(
    met: Iterable[socket.socket], deadline: float, listener: socket.socket | None = None
) -> bool:
    """Gives whether someone is at the listener."""
    watch = select.poll()
    for each in met:
        watch.register(each, select.POLLHUP)
    if listener:
        watch.register(listener, select.POLLIN)
    ready = watch.poll(1000 * _INTERVAL)
    if any(events & select.POLLHUP for _, events in ready):
        raise ConnectionError
    if not ready and time.monotonic() > deadline:
        raise failure(Result.RemoteError, "not all ranks came to make the communicator")
    return bool(ready)


def receive(peer: socket.socket, size: int) -> bytes:
    if len(data := peer.recv(size, socket.MSG_WAITALL)) < size:
        raise ConnectionError
    return data


def _new_socket() -> socket.socket:
    made = socket.socket(socket.AF_UNIX)
    made.setblocking(True)  # whatever default the program has chosen
    return made


def meet(token: bytes, ranks: int, rank: int, sockets: Sockets) -> Steps[None]:
    """Each rank calls on the lower ones."""
    deadline = time.monotonic() + (settings.kernel_timeout() or _PATIENCE)
    with _new_socket() as listener:
        try:
            listener.bind(_address(token, rank))
        except OSError:
            raise failure(Result.InvalidUsage, f"two members have the rank {rank}") from None
        listener.listen(len(CHANNELS) * ranks)
        yield
        for peer, channel in itertools.product(range(rank), CHANNELS):
            made = _new_socket()
            while made.connect_ex(_address(token, peer)):
                _pause(sockets.values(), deadline)
            sockets[peer, channel] = made
            if not _is_ours(made):
                raise failure(Result.SystemError, f"rank {peer} belongs to another user")
            made.sendall(_GREETING.pack(rank, channel, ranks), socket.MSG_NOSIGNAL)
        yield
        while len(sockets) < len(CHANNELS) * (ranks - 1):
            if _pause(sockets.values(), deadline, listener) and _is_ours(
                made := listener.accept()[0]
            ):
                made.setblocking(True)
                peer, channel, their_count = _GREETING.unpack(receive(made, _GREETING.size))
                sockets[peer, channel] = made
                if their_count != ranks:
                    raise failure(Result.InvalidUsage, "the ranks disagree on how many they are")
