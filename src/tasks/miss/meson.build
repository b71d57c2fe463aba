sources += files('facts.c', 'miss.c', 'plan.c', 'sharing.c', 'spread.c', 'study.c', 'tables.c')
