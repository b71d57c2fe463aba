executable('idle_recording', 'idle_recording.c', dependencies: core_dependency)
