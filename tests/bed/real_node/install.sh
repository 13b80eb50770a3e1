#!/bin/sh
# Makes the node's layer over a Debian root, which stays as it is: install.sh LIST ROOT FOLDER
# The layer holds these packages, the NFS client and the images.
set -eu
if [ $$ != 1 ]; then
    # With its own mounts and processes, none can outlive it.
    exec unshare --mount --pid --uts --fork sh "$0" "$@"
fi
here=$(realpath "$(dirname "$0")") packages=$(cat "$1") base=$(realpath "$2")
rm -rf "$3"
mkdir -p "$3/draft"
cd "$3"
mount -t tmpfs tmpfs draft
mkdir draft/layer draft/work draft/root
root=draft/root
mount -t overlay overlay -o "lowerdir=$base,upperdir=draft/layer,workdir=draft/work" $root
mount -t proc proc $root/proc
mount -t tmpfs tmpfs $root/var/cache/apt

apt_get() {
    DEBIAN_FRONTEND=noninteractive chroot $root apt-get --quiet=2 --no-install-recommends "$@" >> log 2>&1
}
# No daemon may start on this machine's network.
printf '#!/bin/sh\nexit 101\n' > $root/usr/sbin/policy-rc.d
chmod +x $root/usr/sbin/policy-rc.d
# The root's lists of packages are fresh, unless it was made long ago.
apt_get install $packages || { apt_get update && apt_get install $packages; } || { tail log >&2; exit 1; }

# Static, since this machine's C library may be newer than the root's.
rm -f $root/usr/sbin/mount.nfs
cc -O2 -static -idirafter $root/usr/include -o $root/usr/sbin/mount.nfs "$here/mount_nfs.c" \
    $root/usr/lib/*/libnfs.a $root/usr/lib/*/libfuse3.a -pthread 2>> log || { tail log >&2; exit 1; }

cp -r "$here/inside" $root/opt/inside
chroot $root python3 /opt/inside/build_images.py /opt/images.tar
cp -a draft/layer layer
umount --recursive draft
rmdir draft
