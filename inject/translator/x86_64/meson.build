backend_sources = files('assemble.c', 'branches.c', 'decode.c', 'glue.S', 'glue.c', 'steps.c')
backend_dependencies = [cc.find_library('Zydis')]
