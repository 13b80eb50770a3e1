#!/bin/sh
# mount_disk.sh check|run WWN FOLDER. Prints each change. With `check`, it changes nothing.
set -eu
mode=$1 wwn=$2 folder=$3

refuse() {
    echo "Cannot export the disk $wwn: $1" >&2
    exit 1
}
change() {
    echo "$*"
    [ "$mode" = check ] || "$@"
}
find_disk() {
    # Prefer the multipath device, since each of its paths has the same WWN.
    for disk in "/dev/disk/by-id/dm-uuid-mpath-3$wwn" "/dev/disk/by-id/wwn-0x$wwn"; do
        [ -b "$disk" ] && return
    done
    return 1
}
probe() {
    blkid --probe --output value "$@" "$disk" || [ $? = 2 ]
}
add_to_fstab() {
    printf '\n%s\n' "$1" >> /etc/fstab
}
# The nodes write to the export as root, so nosuid and nodev stop them from gaining root on this host.
lacks_restrictions() {
    [ "$(findmnt "$@" --noheadings --output OPTIONS --mountpoint "$folder" | tr , '\n' | grep -cx 'nosuid\|nodev')" -lt 2 ]
}
restrict_in_fstab() {
    awk -v folder="$folder" '$1 !~ /^#/ && $2 == folder { $4 = $4 ",nosuid,nodev" } 1' /etc/fstab > /etc/fstab.slipway
    chmod --reference=/etc/fstab /etc/fstab.slipway
    mv /etc/fstab.slipway /etc/fstab
}

if ! find_disk && [ "$mode" = run ]; then
    for scan in /sys/class/scsi_host/*/scan; do
        [ ! -w "$scan" ] || echo '- - -' > "$scan"
    done
    ! command -v udevadm > /dev/null || udevadm settle
    ! systemctl --quiet is-active multipathd || sleep 10
fi
find_disk || refuse "this host has no disk with that WWN. Attach it."

# blkid reports an unreadable disk as blank, so check first that the disk can be read.
head --bytes=1048576 "$disk" > /dev/null || refuse "it cannot be read."
if ! mountpoint --quiet "$folder" && [ -n "$(ls -A "$folder" 2> /dev/null)" ]; then
    refuse "it would hide the files in $folder. Move them, or set ocp_bastion_nfs_path."
fi

contents=$(probe --match-tag TYPE --match-tag PTTYPE) || refuse "it has several signatures."
if mountpoint --quiet "$folder" && [ "$(mountpoint --fs-devno "$folder")" != "$(mountpoint --devno "$disk")" ]; then
    refuse "another disk is mounted on $folder."
fi
case $contents in
    '') change mkfs.ext4 -q "$disk" ;;
    ext3 | ext4 | xfs) ;;
    *) refuse "it holds $contents, and is never formatted. If you do not need its contents, clear it with wipefs." ;;
esac

source=UUID=$(probe --match-tag UUID)
listed=$(findmnt --fstab --noheadings --output SOURCE --mountpoint "$folder") || true
case $listed in
    '') change add_to_fstab "$source $folder ${contents:-ext4} defaults,nofail,nosuid,nodev 0 2" ;;
    "$source") ;;
    *) mountpoint --quiet "$folder" || refuse "/etc/fstab mounts $listed on $folder." ;;
esac
[ -z "$listed" ] || ! lacks_restrictions --fstab || change restrict_in_fstab
[ -d "$folder" ] || change mkdir -p "$folder"
if ! mountpoint --quiet "$folder"; then
    change mount -o nosuid,nodev "$disk" "$folder"
elif lacks_restrictions --kernel; then
    change mount -o remount,bind,nosuid,nodev "$folder"
fi
