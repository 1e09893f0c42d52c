"""What an import loads."""


def test_importing_loads_no_plugin(python):
    code = "import sys, pfe_framework; print(*{m.split('.')[0] for m in sys.modules})"
    assert not {"py_ecc", "pfe_backends", "pfe_schemes", "rich"} & set(
        python("-c", code).stdout.split()
    )
