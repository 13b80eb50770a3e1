"""The checks that Galaxy, the docs site and Ansible itself hold a collection to."""

import os
import sys

import pytest

from ..bed.programs import TOOLS


@pytest.fixture(scope="module")
def tools(tmp_path_factory, ansible_in):
    tools = ansible_in(tmp_path_factory.mktemp("home"), "ecosystem")
    tools.environment["PATH"] = f"{tools.programs}:{TOOLS}/programs/bin:{os.environ['PATH']}"
    return tools


def passes(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout + process.stderr


def test_galaxy_imports_it_without_a_warning(tools, tarball):
    log = passes(tools.run("python", "-m", "galaxy_importer.main", tarball))
    assert "Importer processing completed successfully" in log
    assert [line for line in log.splitlines() if line.startswith(("WARNING", "ERROR"))] == []


def test_the_docs_site_can_render_it(tools):
    words = ["lint-collection-docs", "--plugin-docs", tools.collection]
    passes(tools.run("antsibull-docs", *words))


def test_it_passes_the_sanity_tests_that_download_nothing(tools):
    sanity = ["ansible-test", "sanity"]
    (requirements,) = (TOOLS / "ecosystem").glob("lib/*/*/ansible_test/_data/requirements")
    downloading = {path.name.split(".")[1] for path in requirements.glob("sanity.*")}
    offline = set(tools.run(*sanity, "--list-tests", cwd=tools.collection).stdout.split())
    offline -= downloading
    assert {"action-plugin-docs", "compile", "shebang", "shellcheck", "symlinks"} <= offline

    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    tests = [f"--test={name}" for name in offline]
    log = passes(tools.run(*sanity, python, *tests, cwd=tools.collection))
    assert [name for name in offline if f'sanity test "{name}"' not in log] == []


def test_the_execution_environments_build_would_install_the_tarball(tools, tarball, tmp_path):
    for folder in ("galaxy", "dist"):
        (tmp_path / folder).mkdir()
    definition = "galaxy/execution-environment.yml"
    (tmp_path / definition).write_text((tools.collection / definition).read_text())
    (tmp_path / "dist" / tarball.name).write_bytes(tarball.read_bytes())
    passes(tools.run("ansible-builder", "create", f"--file={definition}", cwd=tmp_path))

    # As the Containerfile does. No container can be built here.
    install = ["collection", "install", "--offline", "--force", "-r", "requirements.yml"]
    passes(tools.run("ansible-galaxy", *install, "-p", tmp_path, cwd=tmp_path / "context/_build"))
    assert list(tmp_path.glob("ansible_collections/slipway/infra/libexec/*/slipway_pvc"))
