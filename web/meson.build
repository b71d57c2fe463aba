# The bundle suits every architecture, so a build where there is no Node.js can borrow that of another.
viewer = ['viewer.js', 'viewer.css', 'console.js', 'console.css']
prebuilt = get_option('viewer')

if prebuilt == ''
  resources += custom_target('viewer',
    output: viewer,
    depfile: 'viewer.d',
    command: [find_program('bundle'), '@OUTDIR@'],
  )
else
  foreach name : viewer
    resources += configure_file(input: meson.project_source_root() / prebuilt / name, output: name, copy: true)
  endforeach
endif
