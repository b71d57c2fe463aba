executable('generated_job', 'generated_job.c', dependencies: core_dependency)
