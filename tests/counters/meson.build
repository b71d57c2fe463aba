executable('long_recording', 'long_recording.c', dependencies: core_dependency)
