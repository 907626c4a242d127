"""NFS's rules for locks and leases, as flock(2) and the Linux client have them. As a script, a keeper under them."""

import errno
import fcntl
import os
import sys


def imitate(replace):
    real_flock, real_fcntl = fcntl.flock, fcntl.fcntl

    def flock(file, operation):
        mode = real_fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
        if mode == (os.O_RDONLY if operation & fcntl.LOCK_EX else os.O_WRONLY):
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real_flock(file, operation)

    def control(file, command, *arguments):
        if command == fcntl.F_SETLEASE:
            raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        return real_fcntl(file, command, *arguments)

    replace(fcntl, "flock", flock)
    replace(fcntl, "fcntl", control)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    from holon.tasks import keeper

    imitate(setattr)
    keeper.main(*sys.argv[1:])
