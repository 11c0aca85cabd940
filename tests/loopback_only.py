"""Runs a command in a network namespace that has loopback alone, so that nothing can leave."""

import fcntl
import re
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

_UNSHARE = ["unshare", "--map-root-user", "--net"]
_SET_FLAGS, _UP = 0x8914, 1


def run_isolated(command):
    """How often the command, or any process under it, tried to leave; and its errors."""
    try:
        subprocess.run(
            [*_UNSHARE, sys.executable, __file__, "true"], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs a network namespace with loopback alone, and none can be made here")
    inside = [*_UNSHARE, sys.executable, __file__, *command]
    done = subprocess.run(inside, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.splitlines()[-1]), done.stderr


def _counted_by_the_kernel():
    """Connections with no route, and datagrams that nobody heard, as to a resolver on loopback."""
    rows = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        names[0] + name: value
        for names, values in zip(rows[::2], rows[1::2], strict=True)
        for name, value in zip(names, values, strict=True)
    }
    six = Path("/proc/net/snmp6")
    by_six = re.findall(
        r"(?:Ip6OutNoRoutes|Udp6NoPorts)\s+(\d+)", six.read_text() if six.exists() else ""
    )
    return sum(map(int, [counts["Ip:OutNoRoutes"], counts["Udp:NoPorts"], *by_six]))


if __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    subprocess.run(sys.argv[1:], check=True)
    print(_counted_by_the_kernel())
