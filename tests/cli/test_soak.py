"""Short runs of soak.py. CONTRIBUTING.md says how to make a long one."""

import pytest
from soak import Soak
from support import cubuild


# The first seed has two edits to CUDA code for each way in.
@pytest.mark.parametrize("seed, edits, kills", [(1173, 8, 1), (2, 60, 8)])
@pytest.mark.slow
def test_every_result_is_that_of_plain_nvcc(tmp_path, cold_cache, monkeypatch, seed, edits, kills):
    monkeypatch.delenv("CUBUILD_PARK", raising=False)
    try:
        Soak(tmp_path, seed).run(edits, kills)
    finally:
        cubuild("status", "--end-parked")
