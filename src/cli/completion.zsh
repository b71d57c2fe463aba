
_sonde_command() {
    _describe command sonde_commands
}

# As in `devkit tuner hotspot`.
if ((CURRENT > 2)) && [[ $words[2] == tuner ]]; then
    shift words
    ((CURRENT--))
fi

local name=$words[2]
if [[ $name == -* ]]; then
    # As in `AMDuProfSys --config core`.
    name=counters
elif ((CURRENT == 2)); then
    _sonde_command
    return
else
    shift words
    ((CURRENT--))
fi

local specifications=sonde_options_${name//[^a-z]/_}
((${(P)+specifications})) && _arguments -s -S "${(@P)specifications}"
