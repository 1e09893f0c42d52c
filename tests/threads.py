"""What the tests of threads and forks share."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor


def together(call, count=8):
    """What a call gives in each of several threads that start at the same moment."""
    start = threading.Barrier(count)

    def run(_):
        start.wait(60)
        return call()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def in_child(check):
    """Whether a check holds in a forked child, which is ended if it hangs."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            status = 0 if check() else 1
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0
