"""What the system is asked to deny a worker, whatever gets past the checks. Linux can deny the most."""

from __future__ import annotations

import ctypes
import os
import platform
import re
import signal
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path

_SOCKET_CALLS = {"x86_64": 41, "aarch64": 198}
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 | 13  # with EACCES


def forbid_sockets() -> bool:
    """Make `socket` fail from now on, in this thread and those that it starts. Says whether that could be done."""
    if sys.platform != "linux" or sys.maxsize < 2**32 or platform.machine() not in _SOCKET_CALLS:
        return False
    call = _SOCKET_CALLS[platform.machine()]
    steps = [(_LOAD, 0, 0, 0), (_JUMP_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, _DENY), (_RETURN, 0, 0, _ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    return not (
        prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or prctl(_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(program), 0, 0)
    )


def cap_memory(megabytes: int) -> None:
    """Allow so much more than the process has now, and no core file of it."""
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # If the whole machine runs short, a worker is the one to go.
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(OSError, ValueError, OverflowError):  # There is no /proc, or a lower limit.
        if held := re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text()):
            resource.setrlimit(resource.RLIMIT_DATA, ((int(held[1]) << 10) + (megabytes << 20),) * 2)


def give_way(steps: int) -> None:
    """Lower the priority of the other threads. On Linux that ends with them, so the next job is not slowed."""
    if sys.platform == "linux":
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and thread.native_id:
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, thread.native_id, min(os.nice(0) + steps, 19))


def die_in(seconds: float) -> None:
    """By the system's hand, so even inside Oxigraph and with the server gone. 0 calls it off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
