# Needs Rust, a C compiler and Python 3.11 or later. Everything else is fetched into .tools.

PYTHON ?= python3
VENV := .tools/venv
OLDEST_ANSIBLE := .tools/oldest-ansible
KUBERNETES := .tools/kubernetes
OPENSTACK := .tools/openstack
SERVERS := $(KUBERNETES)/.done $(OPENSTACK)/.done
COLLECTIONS := .tools/collections
BUILT := $(or $(CARGO_TARGET_DIR),target)/$(shell rustc --print host-tuple)
MODULES := $(basename $(notdir $(wildcard plugins/modules/*.py)))

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: test lint test-rust test-servers demo dist modules generate clean

test: lint test-rust test-servers

# Ansible's tools refuse to start on a non-blocking stream, which some CI runners hand out.
lint: $(VENV)/.done $(COLLECTIONS)
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	ANSIBLE_COLLECTIONS_PATH=$(COLLECTIONS) $(VENV)/bin/ansible-lint < /dev/null

test-rust:
	cargo test --locked --workspace

# For some of the tests: make test-servers ONLY='-k pvc'
test-servers: $(SERVERS) $(OLDEST_ANSIBLE)/.done
	cargo build --locked --workspace --bins --examples
	SLIPWAY_BUILT=$(BUILT)/debug $(VENV)/bin/pytest $(ONLY)

demo: dist $(SERVERS)
	$(VENV)/bin/python -m tests.demo $$(ls -t dist/slipway-infra-*.tar.gz | head -n 1)

dist: $(VENV)/.done
	cargo build --locked --release --bin slipway
	$(VENV)/bin/python -m scripts.pack $(BUILT)/release/slipway dist

modules:
	cargo build --locked --release $(addprefix --bin ,$(MODULES))
	mkdir -p dist/modules
	cp $(addprefix $(BUILT)/release/,$(MODULES)) dist/modules

generate:
	cargo run --locked --quiet --bin xtask

clean:
	rm -rf .tools dist target

# A Python environment for each file of requirements.
.tools/%/.done: tests/requirements/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# ansible-lint finds the collection's modules and roles only under its name.
$(COLLECTIONS):
	mkdir -p $@/ansible_collections/slipway
	ln -s ../../../.. $@/ansible_collections/slipway/infra

$(KUBERNETES)/.done: tests/bed/programs.py $(VENV)/.done
	$(VENV)/bin/python -m tests.bed.programs
	touch $@
