# What is installed beside the program. scripts/package makes its packages of the same files.
share = get_option('datadir')

if meson.can_run_host_binaries() and not get_option('fuzz')
  custom_target('manual',
    output: ['man1', 'sonde.bash', '_sonde'],
    command: [sonde, 'help', '--save', '@OUTDIR@'],
    install: true,
    install_dir: [get_option('mandir'), share / 'bash-completion/completions', share / 'zsh/site-functions'],
  )
endif

install_data('sonde.service', install_dir: 'lib/systemd/system')
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: share / 'doc/sonde')
install_subdir('../docs', install_dir: share / 'doc/sonde')
install_subdir('../examples', install_dir: share / 'doc/sonde')
