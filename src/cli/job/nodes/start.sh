# shellcheck shell=sh disable=SC2154
# Finds or installs Sonde on a node, and starts its relay. It comes to sh on standard input, after the variables
# version, build, architecture, loader and patience_ns. Nothing follows it there until it asks: see bundle.h.

fail() {
    echo "$*" >&2
    exit 125
}

is_sonde() {
    [ "$("$@" node --speaks 2>/dev/null </dev/null)" = "$version" ]
}

relay_if_sonde() {
    is_sonde "$@" || return
    "$@" node --relay "$patience_ns" -- "$@"
    exit
}

# The node's own C library is the better one: what Sonde loads into a workload must suit it.
relay_from() {
    relay_if_sonde "$1/sonde"
    relay_if_sonde "$loader" --library-path "$1/lib" "$1/sonde"
    relay_if_sonde "$1/libc/${loader##*/}" --library-path "$1/libc:$1/lib" "$1/sonde"
}

# Nodes may share a home folder, so each file takes its place in one step.
fetch() {
    draft=$(mktemp -d "$2/draft.XXXXXX") || exit 125
    printf 'sonde %s 0\n' "$1"
    read -r size && head -c "$size" | tar -xmf - -C "$draft" && chmod -R u+x "$draft" &&
        for file in "$draft"/copy/sonde "$draft"/copy/lib*/*; do
            name=${file#"$draft"/copy/}
            [ ! -f "$file" ] || mv -f "$file" "$2/$name"
        done
    rm -rf "$draft"
}

install_in() {
    mkdir -p "$1/lib" "$1/libc" 2>/dev/null && [ -w "$1" ] || return
    fetch program "$1"
    relay_from "$1"
    fetch libraries "$1"
    relay_from "$1"
}

main() {
    # A login script may have left a line unfinished.
    echo
    relay_if_sonde sonde
    [ "$(uname -m)" = "$architecture" ] ||
        fail "it is $(uname -m), and this Sonde is for $architecture: install Sonde ${version% *} there, in PATH"
    command -v tar >/dev/null || fail "it has neither Sonde ${version% *} nor tar, which copying Sonde takes"

    cache=${XDG_CACHE_HOME:-$HOME/.cache}/sonde/$build
    relay_from "$cache"
    (umask 077 && mkdir -p "$cache" 2>/dev/null) && install_in "$cache"
    # The home folder may be read-only, full, or mounted noexec.
    passing=$(mktemp -d) || exit 125
    trap 'rm -rf "$passing"' EXIT
    install_in "$passing"
    fail "Sonde was copied there, and does not run: $("$passing/sonde" --version 2>&1)"
}

main
