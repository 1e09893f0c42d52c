"""Faults that the stand-in GPU must catch, and machines that only it can pretend to be."""

import re

import pytest
from budget import BUDGET, over_budget, reported
from ptx.build import compile_module, link
from ptx.instructions import Untranslatable
from ptx.translate import translate


def test_a_wrong_carry_is_caught(stand_in, script, tmp_path):
    ptx = (stand_in / "scalars.ptx").read_text()
    product = re.search(r"\.func [^;{]*7product[^;{]*\{", ptx).end()
    # Past the first row, which adds to zeros and so never carries.
    step = product + [*re.finditer(r"madc\.lo\.cc", ptx[product:])][40].start()
    faulty_ptx = ptx[:step] + ptx[step:].replace("madc", "mad", 1)
    compile_module(faulty_ptx, faulty := tmp_path / "scalars.o")
    others = [path for path in stand_in.glob("*.o") if path.name != faulty.name]
    link([stand_in.parent / "runtime.o", faulty, *others], tmp_path)
    code = "pfe.group('cuda', 'bn254'), pfe.group('cuda', 'bls12-381')"
    assert (
        "wrong answers in its self-test"
        in script(code, check=False, LD_LIBRARY_PATH=tmp_path).stderr
    )


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize(
    ("pointer", "complaint"),
    [
        ("block + 2", "a misaligned address"),
        ("block + 16", "an access outside every block"),
        ("ffi.cast('char *', host.ctypes.data + -host.ctypes.data % 16)", "touched host memory"),
    ],
)
def test_a_bad_pointer_is_caught(script, pointer, complaint):
    code = f"""
        from pfe_framework.plugin import Array
        G, host = pfe.group("cuda", "bn254"), np.zeros(64, np.uint8)
        ffi, one = G._ffi, G.scalars(1)
        block = ffi.cast("char *", one.buffer)
        print(G.is_identity(-Array(G, "scalar", block, ())), flush=True)
        -Array(G, "scalar", {pointer}, ())
    """
    done = script(code, check=False)
    assert (done.stdout, complaint in done.stderr) == ("False\n", True)


@pytest.mark.parametrize(
    "body",
    [
        "bar.sync 0;",
        "ld.shared.u32 %r1, [%rd1];",
        "add.sat.s32 %r1, %r2, %r3;",
        "addc.u32 %r1, %r2, %r3;",
        "sub.cc.u32 %r1, %r2, %r3; addc.u32 %r1, %r2, %r3;",
        "add.cc.u32 %r1, %r2, %r3; call.uni g, (); addc.u32 %r1, %r2, %r3;",
        "add.cc.u32 %r1, %r2, %r3; $L1: addc.u32 %r1, %r2, %r3;",
    ],
)
def test_what_cannot_be_run_faithfully_is_refused(body):
    function = ".func f() {{ {} ret; }}".format
    assert "carry" in translate(function("add.cc.u32 %r1, %r2, %r3; addc.u32 %r1, %r2, %r3;"))
    with pytest.raises(Untranslatable):
        translate(function(body))


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize(
    ("asked", "before", "after"), [("", 1, 0), ("", 0, 1), ("1", -1, -1), ("0", 1, 1)]
)
def test_work_stays_on_one_device_and_the_caller_keeps_its_own(script, asked, before, after):
    """The stand-in stops at any use of a stream or of memory from another device."""
    code = f"""
        import ctypes, ptx
        from pfe_backends.native import group
        cuda, context = ptx.runtime(), ctypes.c_ssize_t()
        cuda.cudaSetDevice({before})
        first = round_trip()
        cuda.cudaSetDevice({after})
        group._LONG = 0  # every call now runs on a new thread
        print(first, round_trip(), cuda.cuCtxGetCurrent(ctypes.byref(context)) or context.value - 1)
        print(ptx.take_counts().device)
    """
    done = script(code, PTX_DEVICES=2, PFE_CUDA_DEVICE=asked)
    assert done.stdout == f"-9 -9 {after}\n{asked or before}\n"


@pytest.mark.usefixtures("stand_in")
def test_a_build_for_another_gpu_is_not_available(python):
    listing = python("-m", "pfe_framework", "backends", env={"PTX_HAS_CODE": "0"}).stdout
    (line,) = (line for line in listing.splitlines() if line.startswith("cuda"))
    assert "unavailable" in line
    assert "no code for the GPU, which is sm_89" in line


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize("pools", [0, 1])
def test_no_block_is_left_behind(script, pools):
    code = """
        import gc, ptx
        for _ in range(2):
            result = round_trip()
            gc.collect()
            print(result, ptx.take_counts().blocks)
    """
    first, second = script(code, PTX_POOLS=pools).stdout.splitlines()
    assert (first, first.split()[0]) == (second, "-9")


@pytest.mark.usefixtures("stand_in")
def test_wide_weights_do_not_make_a_long_thread(script):
    """A tenth of a second is about 2¹⁶ products, of 600 instructions or so."""
    code = """
        import ptx
        G = pfe.group("cuda")
        one, weights = G.generator("gt"), np.zeros((256, 64), np.int64)
        weights[0] = 2**63 - 1
        ptx.take_counts()
        sums = G.combine(one.broadcast((64,)), weights)
        longest = ptx.take_counts().longest_launch
        print(G.is_identity(sums[0] - one * G.scalars(64 * (2**63 - 1))), longest < 600 << 16)
    """
    assert script(code).stdout == "True True\n"


@pytest.mark.usefixtures("stand_in")
def test_a_copy_reads_the_hosts_memory_only_at_the_next_wait(script):
    code = """
        import ctypes as c, ptx
        cuda, block, size = ptx.runtime(), c.c_void_p(), c.c_size_t
        source, back = c.create_string_buffer(b"early"), c.create_string_buffer(6)
        cuda.cudaMalloc(c.byref(block), size(6))
        cuda.cudaMemcpyAsync(block, source, size(6), 1, None)
        cuda.cudaMemsetAsync(block, ord("L"), size(1), None)
        cuda.cudaMemcpyAsync(back, block, size(6), 2, None)
        source.value = b"later"
        print(back.value)
        cuda.cudaStreamSynchronize(None)
        print(back.value)
    """
    assert script(code).stdout == "b''\nb'Later'\n"


def test_the_budget_can_be_missed():
    log = "Compiling entry function 'k' for 'sm_90'\n{} bytes stack frame, 0 bytes spill stores"
    assert over_budget(reported(log.format(8)), BUDGET) is None
    assert "1,000,000 bytes of stack" in over_budget(reported(log.format(10**6)), BUDGET)
    with pytest.raises(ValueError, match="no kernels"):
        reported("")
