add_library(work ${KIND} work.c)
