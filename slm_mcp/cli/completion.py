"""`slm completion SHELL`. The scripts are self-contained, so that pressing Tab starts no Python."""

from collections.abc import Iterator
from shlex import quote
from string import Template

from slm_mcp.cli.grammar import Command, commands
from slm_mcp.cli.main import LOCAL
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show

_ABOUT = """

Save it where the shell looks, and again after an upgrade:
  slm completion bash > ~/.local/share/bash-completion/completions/slm
  slm completion zsh  > ~/.zfunc/_slm    (a folder in $fpath)
  slm completion fish > ~/.config/fish/completions/slm.fish"""

# Each script finds the command in the same way: the first two words if they name one, else the first.
_BASH = """\
_slm() {
    local word=${COMP_WORDS[COMP_CWORD]} command= words= options=
    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
    ((COMP_CWORD > 2)) && case "$command ${COMP_WORDS[2]}" in @pairs) command="$command ${COMP_WORDS[2]}" ;; esac
    case "$command ${COMP_WORDS[COMP_CWORD-1]}" in
@values
        *) case $command in
@commands
        esac ;;
    esac
    [[ $word == -* ]] && words=$options
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _slm slm"""

_ZSH = """\
#compdef slm
_slm() {
    local command=
    local -a offered flags
    ((CURRENT > 2)) && command=$words[2]
    ((CURRENT > 3)) && case "$command $words[3]" in @pairs) command="$command $words[3]" ;; esac
    case "$command $words[CURRENT-1]" in
@values
        *) case $command in
@commands
        esac ;;
    esac
    [[ $PREFIX == -* ]] && offered=($flags)
    _describe slm offered || _files
}
if [[ $funcstack[1] == _slm ]]; then _slm "$@@"; else compdef _slm slm; fi"""

_FISH = """\
function __slm_is
    set -l words (commandline -opc)
    set -l name "$words[2]"
    contains -- "$words[2] $words[3]" @pairs; and set name "$words[2] $words[3]"
    test "$name" = "$argv[1]"
end
complete -c slm -e
@commands"""


class _Script(Template):
    delimiter = "@"


def _pairs(known: dict[str, Command]) -> list[str]:
    return [quote(name) for name in known if " " in name]


def _values(known: dict[str, Command]) -> Iterator[tuple[str, list[str]]]:
    """The `case` pattern of each option that takes a value, and the value's choices."""
    for name, command in known.items():
        for option in command.options:
            if option.takes_value:
                yield quote(f"{name} {option.flag}"), option.choices


def _bash(known: dict[str, Command]) -> str:
    values = [
        f"        {pattern}) words={quote(' '.join(choices))} ;;" for pattern, choices in _values(known)
    ]
    cases = [
        f"            {quote(name)}) words={quote(' '.join(command.words))} "
        f"options={quote(' '.join(option.flag for option in command.options))} ;;"
        for name, command in known.items()
    ]
    return _Script(_BASH).substitute(
        pairs="|".join(_pairs(known)), values="\n".join(values), commands="\n".join(cases)
    )


def _zsh(known: dict[str, Command]) -> str:
    def described(helps: dict[str, str]) -> str:
        return " ".join(quote(f"{word}:{help}" if help else word) for word, help in helps.items())

    values = [
        f"        {pattern}) offered=({' '.join(map(quote, choices))}) ;;"
        for pattern, choices in _values(known)
    ]
    cases = [
        f"            {quote(name)}) offered=({described(command.words)}) "
        f"flags=({described({option.flag: option.help for option in command.options})}) ;;"
        for name, command in known.items()
    ]
    return _Script(_ZSH).substitute(
        pairs="|".join(_pairs(known)), values="\n".join(values), commands="\n".join(cases)
    )


def _fish(known: dict[str, Command]) -> str:
    def literal(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    lines = []
    for name, command in known.items():
        start = f'complete -c slm -n "__slm_is {literal(name)}"'
        lines += [f"{start} -f -a {literal(word)} -d {literal(help)}" for word, help in command.words.items()]
        for flag, help, takes_value, choices in command.options:
            value = f" -x -a {literal(' '.join(choices))}" if choices else " -r" if takes_value else ""
            lines.append(f"{start} -l {flag.removeprefix('--')}{value} -d {literal(help)}")
    return _Script(_FISH).substitute(pairs=" ".join(_pairs(known)), commands="\n".join(lines))


_WRITERS = {"bash": _bash, "zsh": _zsh, "fish": _fish}


def run(argv: list[str]) -> None:
    parser = Parser("completion", LOCAL["completion"][1] + _ABOUT, "slm completion zsh")
    parser.add_argument("shell", choices=_WRITERS)
    options = parser.parse_args(argv[1:])
    script = _WRITERS[options.shell](commands())
    show({"script": script} if options.json else script, verbatim=True)
