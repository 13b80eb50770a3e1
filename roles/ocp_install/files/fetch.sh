#!/bin/sh
# fetch.sh URL PROGRAM FOLDER. The program appears whole or not at all.
set -eu
# shellcheck source=/dev/null
[ ! -r /etc/profile.d/slipway-proxy.sh ] || . /etc/profile.d/slipway-proxy.sh
scratch=$(mktemp -d "$3/.fetch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
curl --fail --silent --show-error --location --retry 3 --output "$scratch/tarball" --url "$1"
tar --extract --no-same-owner --file "$scratch/tarball" --directory "$scratch" "$2"
# One that needs a newer glibc than this host has must not be kept.
"$scratch/$2" --help > /dev/null
mv "$scratch/$2" "$3/$2"
