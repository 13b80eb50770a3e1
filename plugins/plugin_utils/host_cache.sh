# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# shellcheck shell=sh disable=SC3067
# Runs on the host, as the task's user: keeps binaries in a private folder, and starts them.
# A binary is named slipway-<digest>-<size>. `test -O` is not POSIX, but all shells in use have it.

COPIES_KEPT=4
platform=$(uname -sm)

# Calls a function with $cache set to each candidate folder, until it succeeds.
with_cache() {
    if [ -n "${SLIPWAY_CACHE:-}" ]; then
        cache=$SLIPWAY_CACHE/$(id -u)
        case $cache in \~/*) cache=$HOME/${cache#*/} ;; esac
        "$@"
        return
    fi
    # After become, HOME may still be another user's.
    [ -O "${HOME:-}" ] && cache=$HOME/.cache/slipway && "$@" && return
    for shared in /var/tmp /tmp; do
        cache=$shared/slipway-$(id -u) && "$@" && return
    done
}

# Checks the owner, as anyone can create a name in /tmp. Two platforms can share a home.
enter_cache() {
    folder=$cache/${platform% *}-${platform#* }
    [ -O "$cache" ] && [ ! -h "$cache" ]
}

# The size check detects a copy that a crash truncated.
is_whole() {
    [ -x "$1" ] && [ -O "$1" ] && [ "$(wc -c < "$1")" -eq "${2##*-}" ]
}

holds_one_of() {
    enter_cache || return
    for name; do
        binary=$folder/$name
        is_whole "$binary" "$name" && return
    done
    return 1
}

# The only way to detect a noexec file system is to run a file.
can_hold_a_program() {
    mkdir -p "$cache" && enter_cache && chmod 700 "$cache" && mkdir -p "$folder" || return
    part=$folder/.part-$(uname -n)-$$
    echo '#!/bin/sh' > "$part" && chmod 700 "$part" && "$part" && return
    rm -f "$part"
    return 1
}

# Takes the binaries' names for all platforms. The leading newline ends any login banner.
find_binary() {
    with_cache holds_one_of "$@" && return
    printf '\nslipway-lacks: %s\n' "$platform"
    return 1
}

locate() {
    find_binary "$@" && printf '\nslipway-has: %s\n' "$binary"
}

# A terminal merges stdout and stderr, so the log is printed after the result's line.
run_module() {
    printf '\nslipway-result: '
    { log=$("$@" 2>&1 >&3 3>&- || echo "Status $?"); } 3>&1
    printf '\n%s\n' "$log" >&2
}

# Takes the binary's name, and its bytes on standard input.
store() {
    umask 077
    if ! with_cache can_hold_a_program 2> /dev/null; then
        echo "${SLIPWAY_CACHE:-each of ~/.cache, /var/tmp and /tmp} is read-only, noexec or another user's" >&2
        return 1
    fi
    trap 'rm -f "$part"' EXIT
    find "$folder" -name '.part-*' -mmin +60 -exec rm -f {} +
    cat > "$part" || return
    is_whole "$part" "$1" || { echo "the copy was cut short" >&2; return 1; }
    # Another host that shares the home may be running its own copy by now.
    is_whole "$folder/$1" "$1" || mv -f "$part" "$folder/$1" || return
    # shellcheck disable=SC2012
    ls -t "$folder" | tail -n +"$((COPIES_KEPT + 1))" | while read -r old; do
        [ "$old" = "$1" ] || rm -f "$folder/$old"
    done
}
