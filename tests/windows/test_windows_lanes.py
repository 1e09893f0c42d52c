from numpy._core._multiarray_umath import __cpu_features__

import pfe_framework as pfe


def test_the_lanes_run_wherever_numpy_finds_avx2():
    """The tests of a lane skip themselves if it is not found, so they would not notice."""
    assert (pfe.group("blst").code_path != "scalar") == __cpu_features__["AVX2"]
