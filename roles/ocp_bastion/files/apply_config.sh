#!/bin/sh
# apply_config.sh check|run UNIT ACTION PORTS FILE... It prints each change, and with `check` makes none.
#
# A handler is forgotten if a run is interrupted. A file that is newer than the unit's stamp is not.
set -eu
mode=$1 unit=$2 action=$3 ports=$4 stamp=/var/lib/slipway/$2.applied
shift 4

change() {
    echo "$*"
    [ "$mode" = check ] || "$@"
}
# systemctl reports success for a daemon that exits at once, and for a reload that haproxy gives up.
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
