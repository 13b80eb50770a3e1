#!/bin/sh
# fetch.sh URL SHA256 PROGRAM FOLDER. Downloads PROGRAM, verifies it, and moves it into FOLDER atomically.
set -eu
url=$1 wanted=$2 program=$3 folder=$4
# shellcheck source=/dev/null
[ ! -r /etc/profile.d/slipway-proxy.sh ] || . /etc/profile.d/slipway-proxy.sh
scratch=$(mktemp -d "$folder/.fetch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

download() {
    curl --fail --silent --show-error --location --retry 3 --output "$scratch/$2" --url "$1"
}
refuse() {
    echo "The tarball of $program was not used: $1" >&2
    exit 1
}

if [ -n "$wanted" ]; then
    echo "$wanted" > "$scratch/checksums"
elif ! download "${url%/*}/sha256sum.txt" checksums; then
    [ "$program" = oc ] && kind=client || kind=install
    refuse "there is no sha256sum.txt beside it. Check its URL or the version, or give ocp_install_openshift_${kind}_sha256."
fi
download "$url" tarball
found=$(sha256sum < "$scratch/tarball" | cut --characters=-64)
# Match on the checksum alone, because the list uses the tarballs' versioned file names.
grep --quiet --ignore-case "$found" "$scratch/checksums" ||
    refuse "its checksum, $found, is not ${wanted:-in the sha256sum.txt beside it}."

tar --extract --no-same-owner --file "$scratch/tarball" --directory "$scratch" "$program"
# Run the program once, to reject a binary that needs a newer glibc than this host has.
"$scratch/$program" --help > /dev/null
mv "$scratch/$program" "$folder/$program"
