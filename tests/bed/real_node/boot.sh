#!/bin/sh
# A box's first process: boot.sh TOOLS FOLDER ADDRESS [HIERARCHY GROUP]...
# It prints its id on this machine once the box is ready, and ends when its input does.
set -eu
[ $$ = 1 ] || { echo "boot.sh needs namespaces of its own." >&2; exit 1; }
here=$(dirname "$0") tools=$1 folder=$2 address=$3
shift 3
read -r outer_id _ < /proc/self/stat

mount --mkdir -t tmpfs tmpfs "$folder/layers"
cd "$folder/layers"
mkdir upper work root
mount -t overlay overlay -o "lowerdir=$tools/node/layer:$tools/bastion/root,upperdir=upper,workdir=work" root
cd root
cp -r "$here/etc" .
mount --mkdir --bind "$folder" ".$folder"
mount --bind -o ro "$tools/kubernetes/bin" usr/local/bin
# In memory, pods start sooner and nothing is left to delete.
for path in run var/lib/containerd var/lib/kubelet var/log; do
    mount --mkdir -t tmpfs -o mode=755 tmpfs $path
done
mount --bind /dev dev
mount -t devpts -o ptmxmode=666 devpts dev/pts
mount -t tmpfs tmpfs dev/shm
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs tmpfs sys/fs/cgroup
while [ $# != 0 ]; do
    mount --mkdir --bind "$2" ".$1"
    # Hierarchies such as cpu,cpuacct also go by each of their names.
    case $1 in *,*) for name in $(basename "$1" | tr , ' '); do ln -s "$1" "sys/fs/cgroup/$name"; done ;; esac
    shift 2
done
mkdir old
pivot_root . old
cd /
hash -r
umount --lazy /old

# Only the network's settings are the box's own.
for path in /proc/sys/*; do
    [ "$path" = /proc/sys/net ] || mount --bind -o ro "$path" "$path"
done
# The kubelet insists on these values, so it reads them from copies.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p /run)
    echo "${setting#*=}" > "$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

hostname node
printf '127.0.0.1 localhost\n%s node\n' "$address" > /etc/hosts
echo 'nameserver 127.0.0.1' > /etc/resolv.conf
ip link set lo up
ip link add own up type bridge
ip address add "$address/32" dev own
# The services' range. There is no default route.
ip route add 10.96.0.0/16 dev own
for registry in _default docker.io localhost quay.io registry.k8s.io; do
    mkdir -p /etc/containerd/hosts/$registry
    # containerd ignores the file if it lacks the table.
    printf 'server = "http://127.0.0.1:1"\n[host]\n' > /etc/containerd/hosts/$registry/hosts.toml
done

echo "$outer_id"
# The kernel reaps the orphans of a process that ignores this signal.
exec env --ignore-signal=CHLD cat > /dev/null
