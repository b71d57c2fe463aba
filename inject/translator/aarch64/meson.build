backend_sources = files('assemble.c', 'emit.c', 'glue.S', 'guards.c', 'measure.c', 'run.c')
backend_dependencies = []
