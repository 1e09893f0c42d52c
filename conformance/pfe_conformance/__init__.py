"""The conformance suite: every registered scheme, on every available backend and curve.

`pfe conformance` runs it. It uses only public names, and tests only what the manual promises.
"""

import pytest

pytest.register_assert_rewrite("pfe_conformance.subject", "pfe_conformance.answers")
