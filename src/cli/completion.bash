# shellcheck shell=bash disable=SC2154
# Completion for sonde. _sonde_describe COMMAND sets `options`, which says what each option takes, and `rest`.

# Offers words for $2 as $1 says: a list of choices, or a kind after a slash.
_sonde_offer() {
    local how
    case $1 in
    /other) return ;;
    /command) how=(-W "$_sonde_commands") ;;
    /folder) how=(-d) ;;
    /file) how=(-f) ;;
    /program) how=(-c) ;;
    *) how=(-W "$1") ;;
    esac
    [[ ${how[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$2")
}

# The workload's command starts at word $1.
_sonde_workload() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _sonde_offer /program "${COMP_WORDS[COMP_CWORD]}"
    else
        _sonde_offer /file "${COMP_WORDS[COMP_CWORD]}"
    fi
}

_sonde() {
    local -A options=()
    local current=${COMP_WORDS[COMP_CWORD]} at=1 rest=/other wanted='' word
    COMPREPLY=()
    # As in `devkit tuner hotspot` and `AMDuProfSys --config core`.
    [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} == tuner ]] && at=2
    if [[ ${COMP_WORDS[at]} == -* ]]; then
        _sonde_describe counters
    elif ((at == COMP_CWORD)); then
        rest=/command
    else
        _sonde_describe "${COMP_WORDS[at]}"
        ((at += 1))
    fi

    # Bash makes a word of each "=" and ":" in an option's value.
    for ((; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if [[ $word == [=:] ]]; then
            wanted=${wanted:-/other}
        elif [[ $wanted ]]; then
            wanted=
        elif [[ $word == -?* && $word != -- ]]; then
            wanted=${options[$word]-}
        elif [[ $rest == /program ]]; then
            [[ $word == -- ]] && ((at += 1))
            _sonde_workload "$at"
            return
        fi
    done

    if [[ $wanted ]]; then
        _sonde_offer "$wanted" "${current#=}"
    elif [[ $current == -* ]]; then
        _sonde_offer "${!options[*]}" "$current"
    else
        _sonde_offer "$rest" "$current"
    fi
}

complete -F _sonde sonde
