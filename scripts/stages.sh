#!/usr/bin/env bash
# For the scripts that run several checks, of which a failed one must not hide the later ones.

failed_stages=()

# stage NAME COMMAND... runs the command in a shell of its own, which ends at the first failure.
stage() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
    set +e
    (set -e && "${@:2}")
    local status=$?
    set -e
    ((status == 0)) || failed_stages+=("$1")
}

end_stages() {
    ((${#failed_stages[@]})) || exit 0
    printf 'FAILED: %s\n' "${failed_stages[@]}"
    exit 1
}

# CI must run every check. Elsewhere, one that cannot run here is left out.
skip_or_fail() {
    if [[ ${CI-} == true ]]; then
        echo "$1" >&2
        exit 1
    fi
    echo "SKIPPED: $1"
    exit 0
}

# The build that scripts/check tests, and that the other checks read their profiles with.
build_for_checks() {
    export HEAPSCOPE_BUILD=${HEAPSCOPE_BUILD:-build-check}
    scripts/build "$HEAPSCOPE_BUILD" --enable-werror --enable-sanitizers --enable-quick-build \
        CXXFLAGS='-O2 -g1'
}
