//===- openmp.c - Calls that clang 15's libomp lacks ----------------------===//

#include <stdint.h>

void __kmpc_omp_wait_deps(void *Place, int32_t Thread, int32_t Count,
                          void *Dependences, int32_t NoAliasCount,
                          void *NoAliasDependences);

/// Ends a dynamically scheduled loop. Only offloading runtimes have work to do.
void __kmpc_dispatch_deinit(void *Place, int32_t Thread) {
  (void)Place;
  (void)Thread;
}

/// Adds OpenMP 5.1's nowait, which allows but does not require going on.
void __kmpc_omp_taskwait_deps_51(void *Place, int32_t Thread, int32_t Count,
                                 void *Dependences, int32_t NoAliasCount,
                                 void *NoAliasDependences, int32_t NoWait) {
  (void)NoWait;
  __kmpc_omp_wait_deps(Place, Thread, Count, Dependences, NoAliasCount,
                       NoAliasDependences);
}
