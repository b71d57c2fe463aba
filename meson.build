project('sonde', 'c',
  version: '0.4.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.59',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
python = find_program('python3')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSONDE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
    '-Wno-missing-field-initializers', '-Wno-format-nonliteral',
  ),
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# The compiler warns of any use of GLib that is newer than this.
glib_version = '2.62'
glib_macro = 'GLIB_VERSION_' + glib_version.underscorify()

libraries = [
  declare_dependency(
    dependencies: dependency('glib-2.0', version: '>= ' + glib_version),
    compile_args: ['-DGLIB_VERSION_MIN_REQUIRED=' + glib_macro, '-DGLIB_VERSION_MAX_ALLOWED=' + glib_macro],
  ),
  dependency('threads'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('hwloc'),
  dependency('jansson'),
  dependency('yaml-0.1'),
  dependency('libtraceevent'),
  dependency('libzstd'),
  dependency('liblzma'),
  cc.find_library('deflate'),
  cc.find_library('iberty'),
  cc.find_library('m'),
]

# Either unpacks debug information piece by piece: see src/symbols/dwarf/inflater.c.
isal = dependency(host_machine.cpu_family() == 'x86_64' ? 'libisal' : '', required: false)
libraries += isal.found() ? declare_dependency(dependencies: isal, compile_args: '-DHAVE_ISAL') : dependency('zlib')

# Each folder adds its files to `sources`. What it adds to `resources` is embedded (base/resource.h).
sources = []
resources = []
subdir('data')
subdir('web')
subdir('src/isa')
subdir('inject')
subdir('src')
sonde = executable('sonde', program_sources, dependencies: core_dependency, install: true)
subdir('packaging')
subdir('tests')
