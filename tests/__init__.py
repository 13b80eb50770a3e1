import pytest

pytest.register_assert_rewrite("tests.binaries", "tests.playbooks", "tests.sites")
