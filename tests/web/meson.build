executable('sample_report', 'sample_report.c', dependencies: core_dependency)
