"""Loading a native library from many threads, and starting threads with little memory."""

import sys

import pytest

pytestmark = pytest.mark.slow

BACKENDS = pytest.mark.parametrize("backend", ["blst", "portable"])


def test_threads_that_start_together_open_the_library_once(python):
    code = """if True:
        import threading, time
        from concurrent.futures import ThreadPoolExecutor
        import pfe_framework as pfe
        from pfe_backends.native import library
        opened, original, start = [], library.library_path, threading.Barrier(8)
        def slowly(name):
            opened.append(time.sleep(0.05))
            return original(name)
        library.library_path = slowly
        def first_use(threads):
            start.wait(60)
            G = pfe.group(threads=threads)
            return G.name, G.encode(G.generator("g1"))
        with ThreadPoolExecutor(8) as pool:
            ((name, _),) = set(pool.map(first_use, range(1, 9)))
        print(name, len(opened))
    """
    assert python("-c", code, env={"PFE_BACKEND": None}).stdout == "blst 1\n"


@BACKENDS
def test_work_needs_none_of_cffis_python(python, backend):
    """That part parses C, which is slow, and takes locks, which a fork could leave held."""
    code = f"""if True:
        import sys
        import pfe_framework as pfe
        from pfe_backends.cuda import self_test
        G = pfe.group("{backend}")
        self_test(G), G.hash_to_g1([b""], b"d"), pfe.scheme("opt", G).build_table(9)
        print("_cffi_backend" in sys.modules, "cffi" in sys.modules)
    """
    assert python("-c", code).stdout == "True False\n"


@BACKENDS
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", 0), ("RLIMIT_DATA", 5)])
def test_a_tight_limit_gives_a_result_or_a_memory_error(python, backend, limit, field):
    """Each limit leaves just enough for the stacks of some threads, and little or nothing more."""
    code = f"""if True:
        import os, resource, signal
        import pfe_framework as pfe
        from pfe_backends.native import group
        G, alone = pfe.group("{backend}", threads=3), pfe.group("{backend}", threads=1)
        p, q = (G.adopt(alone.generator(kind)).broadcast((3, 4)) for kind in ("g1", "g2"))
        right, endings = alone.encode(alone.pair((p, q))), set()
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0] // 1024
        for group._LONG in (0, 10**9):  # with a thread of Python's, and without
            for base in (stack, 2 * stack, stack + 32 * 1024, 2 * stack + 32 * 1024):
                for kilobytes in range(base - 4, base + 100, 8):
                    if os.fork() == 0:
                        signal.alarm(30)
                        used = int(open("/proc/self/statm").read().split()[{field}])
                        most = used * resource.getpagesize() + kilobytes * 1024
                        resource.setrlimit(resource.{limit}, (most, most))
                        try:
                            os._exit(G.encode(G.pair((p, q))) != right)
                        except MemoryError:
                            os._exit(3)
                    endings.add(os.waitstatus_to_exitcode(os.wait()[1]))
        print(endings - {{3}})
    """
    assert python("-c", code, env={"OPENBLAS_NUM_THREADS": "1"}).stdout == "{0}\n"
