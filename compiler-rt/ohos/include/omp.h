/* The driver names the omp.h that belongs with the SDK's libomp. */
#include __OHOS_SDK_OMP_H
