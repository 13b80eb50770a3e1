"""An install from git, which has no binary until a task builds one."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.pack import ROOT

from ..bed.ansible import Ansible
from ..bed.processes import clean_environment
from ..playbooks import play, results

# The real crates take minutes to build. This one says which module it was started as.
SMALL_CRATE = {
    "Cargo.toml": """
        [package]
        name = "slipway"
        version = "0.1.0"
        edition = "2024"
        [[bin]]
        name = "slipway"
        path = "crates/main.rs"
    """,
    "Cargo.lock": 'version = 4\n[[package]]\nname = "slipway"\nversion = "0.1.0"\n',
    "crates/main.rs": """
        fn main() {
            let module = std::env::args().nth(1).unwrap();
            println!(r#"{{"changed":false,"msg":"first {module}"}}"#);
        }
    """,
}
RUST = {
    name: os.environ.get(name, str(Path.home() / folder))
    for name, folder in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")]
} | {name: value for name, value in os.environ.items() if name == "RUSTUP_TOOLCHAIN"}
ANNOUNCEMENT = "Building it once with cargo"


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """Of the checkout as it stands, committed or not."""
    repository = tmp_path_factory.mktemp("repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    where = [f"--git-dir={repository}/.git", f"--work-tree={ROOT}"]
    for words in (["init", repository], [*where, "add", ROOT], [*where, "commit", "-m", "All"]):
        environment = clean_environment(repository)
        subprocess.run([*git, *words], env=environment, capture_output=True, check=True)
    return f"git+file://{repository}"


@pytest.fixture
def installed(git_url, tmp_path):
    (tmp_path / "a home").mkdir()
    return Ansible(tmp_path / "a home").install(git_url)


@pytest.fixture
def small(installed):
    for path, text in SMALL_CRATE.items():
        (installed.collection / path).write_text(text)
    return installed


def run(ansible, hosts=1, **environment):
    inventory = "".join(f"host-{number}," for number in range(hosts))
    tasks = [{"slipway.infra.pvc": {}}]
    playbook = play(ansible.home, hosts="all", connection="local", tasks=tasks)
    return ansible.play(playbook, f"--inventory={inventory}", "--forks=20", **RUST | environment)


def edit_source(ansible, old, new):
    source = ansible.collection / "crates/main.rs"
    source.write_text(source.read_text().replace(old, new))


def test_it_holds_every_source_that_cargo_needs(installed):
    def sources(folder):
        patterns = ["Cargo.*", ".cargo/*", "crates/**/*"]
        return {it.relative_to(folder) for pattern in patterns for it in folder.glob(pattern)}

    assert sources(installed.collection) == sources(ROOT)
    metadata = ["cargo", "metadata", "--locked", "--no-deps", "--format-version=1"]
    output = subprocess.check_output(metadata, cwd=installed.collection)
    assert "slipway" in [package["name"] for package in json.loads(output)["packages"]]


def test_of_twenty_forks_one_builds_and_the_collection_stays_as_it_was(small):
    def files():
        return {it for it in small.collection.rglob("*") if "__pycache__" not in it.parts}

    before, process = files(), run(small, hosts=20)
    assert [result["msg"] for result in results(process)] == ["first pvc"] * 20
    assert process.stderr.count(ANNOUNCEMENT) == 1
    assert files() == before


def test_a_build_is_found_again_by_the_content_of_its_sources(small):
    def outcome():
        process = run(small)
        return results(process)[0]["msg"], ANNOUNCEMENT in process.stderr

    assert outcome() == ("first pvc", True)
    edit_source(small, "first", "second")
    assert outcome() == ("second pvc", True)
    edit_source(small, "second", "first")
    assert outcome() == ("first pvc", False)


def test_a_build_that_fails_says_why(small):
    edit_source(small, "println!", "no_such_macro!")
    (result,) = run(small).results
    assert "cargo cannot build one" in result["msg"]
    assert "cannot find macro `no_such_macro`" in result["msg"]


def test_a_cache_that_cannot_be_written_names_the_way_out(small):
    (small.home / ".cache").write_text("a file")
    assert "Set SLIPWAY_CACHE" in run(small).results[0]["msg"]
    assert results(run(small, SLIPWAY_CACHE=str(small.home / "room")))


def test_without_cargo_it_says_what_to_install_or_download(installed):
    (result,) = run(installed, PATH=str(installed.home)).results
    assert "cargo is not in PATH" in result["msg"]
    assert "Install Rust 1.95" in result["msg"]
    assert "download a release's slipway-infra-<version>.tar.gz" in result["msg"]


def test_a_tarball_for_other_platforms_builds_too(ansible_in, tmp_path):
    ansible = ansible_in(tmp_path)
    (folder,) = (ansible.collection / "libexec").iterdir()
    shutil.move(folder, folder.with_name("linux-s390x"))
    assert (ansible.collection / "crates/slipway/src/main.rs").is_file()
    for path, text in SMALL_CRATE.items():
        (ansible.collection / path).write_text(text)
    assert results(run(ansible))[0]["msg"] == "first pvc"
