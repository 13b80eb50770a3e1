#!/bin/sh
# open_ports.sh check|run RULE... Prints each change. With `check`, it changes nothing.
set -eu
mode=$1
shift

systemctl --quiet is-active firewalld || exit 0
for lifetime in '' --permanent; do
    # firewall-cmd is slow to start, so the rules are listed once.
    listed=$(firewall-cmd $lifetime --list-all)
    for rule in "$@"; do
        ! echo "$listed" | grep "^ *${rule%%=*}s:" | tr ' ' '\n' | grep --quiet --line-regexp "${rule#*=}" || continue
        echo "firewall-cmd $lifetime --add-$rule"
        [ "$mode" = check ] || firewall-cmd --quiet $lifetime "--add-$rule"
    done
done
