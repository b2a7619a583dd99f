#pragma once

/// Marks scalar maths that the CPU and the GPU share.
#ifdef __CUDACC__
#define HALOCORR_SHARED __host__ __device__ __forceinline__
#else
#define HALOCORR_SHARED inline
#endif

/// Likewise, for long functions that would be repeated for each of a GPU thread's pixels.
#ifdef __CUDACC__
#define HALOCORR_CALLED inline __host__ __device__ __noinline__
#else
#define HALOCORR_CALLED inline
#endif

/// Unrolls the next loop on the GPU.
#ifdef __CUDA_ARCH__
#define HALOCORR_PRAGMA(text) _Pragma(#text)
#define HALOCORR_UNROLL(count) HALOCORR_PRAGMA(unroll count)
#else
#define HALOCORR_UNROLL(count)
#endif
