"""refusing.py WHAT[,WHAT] COMMAND... runs a command under a seccomp filter, as a container does."""

import ctypes
import errno
import os
import platform
import struct
import sys

IS_X86 = platform.machine() == "x86_64"
CLONE, CLONE3 = (56 if IS_X86 else 220), 435
CALLS = {
    "namespaces": [272, 165] if IS_X86 else [97, 40],  # unshare and mount.
    "ptrace": [101 if IS_X86 else 117],
    "landlock": [444],
}
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, FAIL_WITH = 0x7FFF0000, 0x50000
NEW_NAMESPACES = 0x7E020000


def refuse(what):
    refused = (RETURN, 0, 0, FAIL_WITH | errno.EPERM)
    steps = [(LOAD, 0, 0, 0)]
    for call in (call for name in what for call in CALLS[name]):
        steps += [(IF_EQUAL, 0, 1, call), refused]
    if "namespaces" in what:
        steps += [(IF_EQUAL, 0, 1, CLONE3), (RETURN, 0, 0, FAIL_WITH | errno.ENOSYS)]
        steps += [(IF_EQUAL, 0, 3, CLONE), (LOAD, 0, 0, 16), (IF_ANY_BIT, 0, 1, NEW_NAMESPACES)]
        steps += [refused]
    steps += [(RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_ulong(0)
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    assert prctl(no_new_privileges, ctypes.c_ulong(1), zero, zero, zero) == 0
    assert prctl(set_seccomp, ctypes.c_ulong(filter_mode), program, zero, zero) == 0


if __name__ == "__main__":
    refuse(sys.argv[1].split(","))
    os.execvp(sys.argv[2], sys.argv[2:])
