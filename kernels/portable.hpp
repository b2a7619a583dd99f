#pragma once

/// Marks scalar maths that the CPU and the GPU share.
#ifdef __CUDACC__
#define HALOCORR_SHARED __host__ __device__ __forceinline__
#else
#define HALOCORR_SHARED inline
#endif
