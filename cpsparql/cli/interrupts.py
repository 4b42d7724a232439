"""Ctrl-C while Oxigraph or NumPy is at work. Python sees it only once they return, which may take hours."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

_GRACE_SECONDS = 1
_SHOW_CURSOR = "\x1b[?25h"


@contextmanager
def interruptible() -> Iterator[None]:
    """Ends the process if Ctrl-C has not ended the block in time. A store and its index are safe from a kill."""
    if not click.get_current_context().obj:  # Another program has called us, and the process is not ours to end.
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    left = threading.Event()

    def watch() -> None:
        with reader:
            while signals := reader.recv(64):
                if signal.SIGINT in signals and not left.wait(_GRACE_SECONDS):
                    click.echo(_SHOW_CURSOR * sys.stderr.isatty() + "error: interrupted", err=True)
                    os._exit(2)

    threading.Thread(target=watch, daemon=True).start()
    previous = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        left.set()
        writer.close()
