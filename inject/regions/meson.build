# The build's folder serves as both -I and -L. The library is static, so a marked program needs nothing to run.
static_library('rfevents', 'markers.c',
  include_directories: include_directories('../..'),
  c_args: '-fno-sanitize=all',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  pic: true,
  install: true,
)

foreach name : ['roofline_events.h', 'roofline_events.f90']
  configure_file(input: name, output: name, copy: true, install_dir: get_option('includedir'))
endforeach

gfortran = find_program('gfortran', required: false)
if gfortran.found() and not meson.is_cross_build()
  custom_target('roofline_events.mod',
    input: 'roofline_events.f90',
    output: 'roofline_events.mod',
    command: [gfortran, '-fsyntax-only', '-J', '@OUTDIR@', '@INPUT@'],
    install: true,
    install_dir: get_option('includedir'),
  )
endif
