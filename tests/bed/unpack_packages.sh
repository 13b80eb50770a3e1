#!/bin/sh
# Unpacks Debian's or Ubuntu's packages into a folder, without root: unpack_packages.sh LIST FOLDER
set -eu
list=$(realpath "$1")
mkdir -p "$2/apt/lists/partial" "$2/apt/archives/partial"
cd "$2"
apt_get() {
    apt-get --quiet=2 -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
apt_get update
while read -r package; do
    apt_get download "$package"
    dpkg-deb --extract "$package"_*.deb .
done < "$list"
rm -r apt ./*.deb
ln -sfn usr/bin bin
