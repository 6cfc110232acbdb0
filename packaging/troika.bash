# Completion for troika. Commands and options are read from its own help.
# shellcheck shell=bash

_troika() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local troika=${COMP_WORDS[0]} command=${COMP_WORDS[1]} choices=''
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$troika" --help | sed -n 's/^  \([a-z+]\+\) .*/\1/p')"
    elif [[ $before == --board ]]; then
        choices=$("$troika" synth --help | sed -n 's/.* or one of //; T; s/[,.]//g; p')
    elif [[ $before == --part ]]; then
        choices='ecp5 ice40 xilinx intel'
    elif [[ $word == --* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
        choices="--help --version $("$troika" "$command" --help 2> /dev/null | grep -o -e '--[a-z][a-z-]*')"
    elif [[ $command == devices || $before == --for ]]; then
        choices='cpu cuda opencl fpga interp'
    elif ((COMP_CWORD == 2)); then
        [[ $command == cache ]] && choices=clear
        [[ $command == core ]] && choices=new
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _troika troika
