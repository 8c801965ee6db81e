# shellcheck shell=bash
# Bash completion for ekman. Commands and flags come from its help; all else completes as a file.

_ekman() {
    local program=$1 word=$2 previous=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    else
        case $previous in
        --method) choices="conservative conservative2 bilinear bicubic nearest idw dominant" ;;
        --normalize) choices="covered cell" ;;
        --fill) choices=nearest ;;
        --layout) choices="esmf scrip" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ekman ekman
