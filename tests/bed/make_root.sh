#!/bin/sh
# Makes a Debian root with these packages, for throwaway machines to boot: make_root.sh LIST FOLDER
set -eu
[ "$(id -u)" = 0 ] || { echo "These tests need root." >&2; exit 1; }
if ! command -v debootstrap > /dev/null || ! command -v systemd-nspawn > /dev/null; then
    apt-get --quiet=2 update
    apt-get --quiet=2 install --no-install-recommends debootstrap iproute2 systemd-container
fi
root=$2/root
rm -rf "$root"
mkdir -p "$root"
# With its own mounts, none can outlive it.
unshare --mount --pid --fork debootstrap --variant=minbase bookworm "$root" > "$2/log"
# No daemon may start on this machine's network.
printf '#!/bin/sh\nexit 101\n' > "$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive xargs unshare --mount --pid --fork --uts --mount-proc="$root/proc" chroot "$root" \
    apt-get --quiet=2 -o Dpkg::Options::=--force-unsafe-io install --no-install-recommends < "$1" >> "$2/log" 2>&1 || { tail "$2/log" >&2; exit 1; }
rm "$root/usr/sbin/policy-rc.d"
