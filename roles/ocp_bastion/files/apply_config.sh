#!/bin/sh
# apply_config.sh check|run UNIT ACTION PORTS FILE... Prints each change. With `check`, it changes nothing.
#
# An Ansible handler is lost if the run is interrupted, so compare the files with the unit's timestamp file instead.
set -eu
mode=$1 unit=$2 action=$3 ports=$4 stamp=/var/lib/slipway/$2.applied
shift 4

change() {
    echo "$*"
    [ "$mode" = check ] || "$@"
}
# systemctl reports success even if a daemon exits at once or haproxy abandons a reload, so check the ports too.
is_serving() {
    systemctl --quiet is-active "$unit" || return
    for port in $ports; do
        [ -n "$(ss --no-header --listening --tcp "sport = $port")" ] || return
    done
}
comes_up() {
    for _ in $(seq 100); do
        is_serving && return
        sleep 0.2
    done
    return 1
}

systemctl --quiet is-enabled "$unit" 2> /dev/null || change systemctl --quiet enable "$unit"
if [ ! -e "$stamp" ] || [ -n "$(find "$@" -newer "$stamp" 2>&1)" ] || ! is_serving; then
    change systemctl daemon-reload
    if ! change systemctl "$action" "$unit" || { [ "$mode" = run ] && ! comes_up; }; then
        echo "$unit has not come up${ports:+ on $ports}. Its log ends:" >&2
        journalctl --unit "$unit" --lines 20 --output cat >&2
        exit 1
    fi
    change touch "$stamp"
fi
