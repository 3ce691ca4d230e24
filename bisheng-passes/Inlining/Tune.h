//===- Tune.h - Temporary ---------------------------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_INLINING_TUNE_H
#define BISHENG_PASSES_INLINING_TUNE_H

#include <cstdlib>
#define TUNE(N, V) (getenv("T_" #N) ? atof(getenv("T_" #N)) : (V))

#endif // BISHENG_PASSES_INLINING_TUNE_H
