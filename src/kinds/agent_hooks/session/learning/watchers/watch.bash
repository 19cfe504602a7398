# shellcheck shell=bash
# Records what a bash script compares. Bash reads this file first, through BASH_ENV.
# The records are described in ../records.rs.

# Older versions can neither send their trace to a file nor keep a function out of it.
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || return 0

exec 19>>"$FIREDRILL_TRACE"
BASH_XTRACEFD=19
PS4=$'\x1erun\x1f${BASH_SOURCE-}\x1f${LINENO}\x1f${BASH_REMATCH+1}\x1f'

# Runs grep, and records its arguments, its input and whether it found a match.
_firedrill_grep() {
    local - argument input='' operands=0 patterns=0 is_value='' status=0
    set +x
    for argument; do
        if [[ -n $is_value ]]; then
            is_value=''
        elif [[ $argument == -*[ef] && $argument != -*[!a-zA-Z]* ]]; then
            is_value=1 patterns=1
        elif [[ $argument == -[mABC] ]]; then
            is_value=1
        elif [[ $argument != -* ]]; then
            operands=$((operands + 1))
        fi
    done
    # Without -e or -f the first operand is the pattern. Any other is a file to read in place of the input.
    if ((patterns + operands > 1)); then
        command grep "$@" || status=$?
    else
        IFS= read -r -d '' input || :
        command grep "$@" <<<"${input%$'\n'}" || status=$?
    fi
    local IFS=$'\x1f'
    printf '\x1egrep\x1f%s\x1f%s\x1f%s\x1f%s\x1f%s\n' \
        "${BASH_SOURCE[2]-}" "${BASH_LINENO[1]}" "$status" "${input:0:2000}" "$*" >&19
    return "$status"
}
grep() { _firedrill_grep "$@"; }
egrep() { _firedrill_grep -E "$@"; }
fgrep() { _firedrill_grep -F "$@"; }

# The trace shows neither the value that `case` tests nor the variables in its arms, so a trap
# works them out just before.
_firedrill_case() {
    local - _firedrill_name IFS=' '
    set +x
    printf '\x1ecase\x1f%s\x1f%s\x1f%s' "$1" "$2" "$3"
    for _firedrill_name in $FIREDRILL_ARM_VARIABLES; do
        printf '\x1f%s=%s' "$_firedrill_name" "${!_firedrill_name-}"
    done
    echo
} >&19
set -o functrace
# shellcheck disable=SC2154 # The trap sets the variable itself.
trap 'case $BASH_COMMAND in "case "*) _firedrill_word=${BASH_COMMAND#case }; eval "_firedrill_value=${_firedrill_word% in*}" || :; _firedrill_case "${BASH_SOURCE-}" "$LINENO" "${_firedrill_value-}" ;; esac' DEBUG
set -o xtrace
