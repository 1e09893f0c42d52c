"""The conformance suite: every registered scheme, on every available backend and curve.

    pytest -p pfe_conformance.options --pyargs pfe_conformance -n auto [--backend B] [--scheme S]

It uses only public names, and tests only what the manual promises.
"""

import pytest

pytest.register_assert_rewrite("pfe_conformance.subject")
