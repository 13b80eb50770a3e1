# Needs Rust, a C compiler and Python 3.11 or later. Everything else is fetched into .tools.

PYTHON ?= python3
HOST := $(shell rustc --print host-tuple)
# What to build a release for, as Rust names it.
TARGETS ?= $(HOST)

# What lints and packs the collection, and what runs its tests.
VENV := .tools/venv
BED := .tools/bed
PROGRAMS := .tools/programs
COLLECTIONS := .tools/collections
SERVERS := $(BED)/.done .tools/kubernetes/.done .tools/openstack/.done .tools/google/.done
ANSIBLES := .tools/oldest-ansible/.done .tools/newest-ansible/.done .tools/ecosystem/.done
MITOGEN := .tools/mitogen/.done
CLIENTS := .tools/openshift/.done .tools/ignition/.done
PEERS := .tools/peers/.done
TEST_TOOLS := $(SERVERS) $(ANSIBLES) $(MITOGEN) $(PEERS) $(CLIENTS) .tools/oldest-kubernetes/.done .tools/other-glibc/.done
BUILT := $(or $(CARGO_TARGET_DIR),target)
MODULES := $(basename $(notdir $(wildcard plugins/modules/*.py)))
# These start first, so that the workers end together.
LONGEST_IN_LAB := tests/bastion/test_playbook.py tests/bastion/test_services.py tests/node/test_data.py
NODE_SOURCES := $(wildcard $(addprefix tests/bed/real_node/,install.sh *.c inside/*.*))
NEWEST_TARBALL := $$(ls -t dist/slipway-infra-*.tar.gz | head -n 1)
# Else it would share the two jobs of `make test`, however many cores there are.
CARGO := MAKEFLAGS= MFLAGS= cargo
# rustfmt does not find the files that the macro `modules!` declares.
RUSTFMT := $(CARGO) fmt --all -- $(wildcard crates/*/src/modules/*.rs)
PYTEST := SLIPWAY_BUILT=$(BUILT)/$(HOST)/debug $(BED)/bin/pytest
# A distribution's Rust may have no LLD. Its binaries work as well, but are larger.
LLD := $(wildcard $(shell rustc --print sysroot)/lib/rustlib/$(HOST)/bin/gcc-ld)
RELEASE := $(LLD:%=COMPILER_PATH=%) $(CARGO) build --locked --release \
	$(LLD:%=--config .cargo/small.toml) $(addprefix --target ,$(TARGETS))

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

# The cross compilers, by their names on Debian and Ubuntu.
ifneq ($(HOST),aarch64-unknown-linux-gnu)
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER ?= aarch64-linux-gnu-gcc
endif
ifneq ($(HOST),powerpc64le-unknown-linux-gnu)
export CARGO_TARGET_POWERPC64LE_UNKNOWN_LINUX_GNU_LINKER ?= powerpc64le-linux-gnu-gcc
endif

.PHONY: test check lint lint-code format test-rust test-binaries test-servers test-root
.PHONY: demo bench bench-copy dist combined pack modules generate clean

# The first steps run side by side, since a download leaves the processors to cargo.
test:
	$(MAKE) --jobs=2 --output-sync --no-print-directory test-rust $(TEST_TOOLS) lint
	$(MAKE) --no-print-directory test-servers

# For everyday use: all that needs neither Ansible nor a server that takes long to start.
check: lint-code test-rust test-binaries $(BED)/.done .tools/google/.done
	$(PYTEST) -m quick

# Ansible's tools refuse to start on a non-blocking stream, which some CI runners hand out.
lint: lint-code $(PROGRAMS)/.done $(COLLECTIONS)
	$(PROGRAMS)/bin/actionlint -shellcheck $(PROGRAMS)/bin/shellcheck .github/workflows/*.yml
	ANSIBLE_COLLECTIONS_PATH=$(COLLECTIONS) $(VENV)/bin/ansible-lint < /dev/null

lint-code: $(VENV)/.done
	@$(RUSTFMT) --check
	$(CARGO) clippy --locked --workspace --all-targets -- --deny warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

format: $(VENV)/.done
	@$(RUSTFMT)
	$(VENV)/bin/ruff format

test-rust:
	$(CARGO) test --locked --workspace --exclude slipway-binaries --tests

# The tests run the combined binary. pvc stands for the modules' own, which take long to link.
test-binaries:
	$(CARGO) build --locked --workspace --bin slipway --bin pvc --example echo

# For some of the tests: make test-servers ONLY='-k pvc'
test-servers: $(TEST_TOOLS) test-binaries
	$(PYTEST) $(ONLY)

# It needs root, and changes only machines that it boots and throws away.
test-root: $(BED)/.done .tools/node/.done .tools/kubernetes/.done $(ANSIBLES) $(CLIENTS) test-binaries
	$(PYTEST) --numprocesses=3 --dist=loadfile --no-loadscope-reorder \
		$(LONGEST_IN_LAB) $(filter-out $(LONGEST_IN_LAB),$(wildcard tests/bastion/test_*.py tests/node/test_*.py)) $(ONLY)

demo: dist $(SERVERS)
	$(BED)/bin/python -m tests.demo $(NEWEST_TARBALL)

# For some of the races: make bench ONLY='--only nfs --rounds 3'
bench: dist $(SERVERS) $(PEERS) .tools/gnu-time/.done
	$(RELEASE) --bin pvc
	$(BED)/bin/python -m tests.bench $(NEWEST_TARBALL) $(BUILT)/$(HOST)/release/pvc $(ONLY)

# It needs root, for the real node.
bench-copy: dist $(BED)/.done .tools/node/.done .tools/kubernetes/.done $(PEERS) .tools/gnu-time/.done
	$(BED)/bin/python -m tests.bench.copying $(NEWEST_TARBALL) $(ONLY)

dist: combined
	$(MAKE) --no-print-directory pack

combined:
	$(RELEASE) --bin slipway

# Alone, it packs binaries that other machines have built.
pack: $(VENV)/.done
	$(VENV)/bin/python -m scripts.pack $(TARGETS:%=$(BUILT)/%/release/slipway) --output dist \
		$(REPOSITORY:%=--repository %)

modules:
	$(if $(word 2,$(TARGETS)),$(error make modules takes one target))
	$(RELEASE) $(addprefix --bin ,$(MODULES))
	mkdir -p dist/modules
	cp $(MODULES:%=$(BUILT)/$(TARGETS)/release/%) dist/modules

generate:
	$(CARGO) run --locked --quiet --bin xtask

clean:
	rm -rf .tools dist target

# An environment for each file of requirements: from PyPI,
.tools/%/.done: tests/requirements/%.txt
	$(or $(OWN_PYTHON),$(PYTHON)) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet $(PIP_FLAGS) --disable-pip-version-check --requirement $<
	touch $@

# from Debian's packages,
.tools/%/.done: tests/requirements/%.apt
	sh tests/bed/unpack_packages.sh $< $(@D)
	touch $@

# from a whole Debian system,
.tools/%/.done: tests/requirements/%.debian
	sh tests/bed/make_root.sh $< $(@D)
	touch $@

# or from conda-forge.
.tools/%/.done: tests/requirements/%.conda | $(VENV)/.done
	$(VENV)/bin/python -P tests/bed/programs.py $< $(@D)
	touch $@

# The real node is a layer over the bastion's root.
.tools/node/.done: tests/requirements/node.layer .tools/bastion/.done $(NODE_SOURCES)
	sh tests/bed/real_node/install.sh $< .tools/bastion/root $(@D)
	touch $@

# Most of what these hold is never imported.
.tools/openstack/.done .tools/ecosystem/.done .tools/google/.done $(PEERS): private PIP_FLAGS := --no-compile
# Half of the tests' time goes to Python, and conda-forge's optimised build saves a quarter of it.
ON_OWN_PYTHON := $(patsubst %,.tools/%/.done,bed openstack ecosystem mitogen oldest-ansible)
$(ON_OWN_PYTHON): private OWN_PYTHON := .tools/python/bin/python
$(ON_OWN_PYTHON): .tools/python/.done
.tools/newest-ansible/.done: private OWN_PYTHON := $(PROGRAMS)/bin/python
.tools/newest-ansible/.done: $(PROGRAMS)/.done

# ansible-lint finds the collection's modules and roles only under its name.
$(COLLECTIONS):
	mkdir -p $@/ansible_collections/slipway
	ln -s ../../../.. $@/ansible_collections/slipway/infra
