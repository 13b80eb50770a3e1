---
name: Test, and release a tag

"on":
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Allow user namespaces, in which the tests mount files
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
      - run: sudo --preserve-env env "PATH=$PATH" make test-root

  build:
    if: github.ref_type == 'tag'
    strategy:
      matrix:
        include:
          - {platform: linux-x86_64, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04}
          - {platform: linux-aarch64, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm}
          - {platform: linux-ppc64le, target: powerpc64le-unknown-linux-gnu, runner: ubuntu-24.04, compiler: gcc-powerpc64le-linux-gnu}
          - {platform: darwin-aarch64, target: aarch64-apple-darwin, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGETS: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGETS"
      - if: matrix.compiler
        run: sudo apt-get update && sudo apt-get install --yes ${{ matrix.compiler }}
      - run: make combined modules
      - name: Name each module's binary for its platform
        run: |
          mkdir dist/release
          for module in dist/modules/*; do
            cp "$module" "dist/release/$(basename "$module")-$PLATFORM"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            dist/release
            target/*/release/slipway

  release:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      # Galaxy's limit leaves room for three platforms. A PowerVS bastion needs ppc64le.
      - name: Pack the tarballs, which must have the tag's version
        run: |
          export REPOSITORY="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          name="slipway-infra-${GITHUB_REF_NAME#v}"
          pack() {
            make pack TARGETS="$1 x86_64-unknown-linux-gnu powerpc64le-unknown-linux-gnu"
            mv "dist/$name.tar.gz" "dist/release/$name$2.tar.gz"
          }
          pack aarch64-unknown-linux-gnu ""
          pack aarch64-apple-darwin -macos
      - working-directory: dist/release
        run: sha256sum -- * > ../SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/release/* dist/SHA256SUMS
