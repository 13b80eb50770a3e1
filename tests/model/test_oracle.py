"""A sequence without a fault means something only if a file can vanish, and that is noticed."""

import pytest

from ..bed.processes import until
from .history import Key
from .outside import Outside, claim_name
from .safety import Wishes, lost_files
from .site import ModelSite


@pytest.mark.parametrize(("is_asked_for", "faults"), [(True, 0), (False, 1)])
def test_an_erasure_is_a_fault_unless_it_was_asked_for(cluster, tmp_path, is_asked_for, faults):
    with ModelSite(cluster, tmp_path) as site:
        wishes, claim = Wishes(), Key(site.namespace, claim_name("red"))
        outside = Outside(site, wishes)
        outside.start_afresh("red", claim, "Delete")
        site.await_phase(site.claims, claim.name, "Bound")
        if is_asked_for:
            outside.delete_claim(claim)
        else:
            site.claims.delete(claim.name)
        [file] = site.files.values()
        until(lambda: not file.exists(), "the erasure")
        assert len(list(lost_files(site, wishes))) == faults
