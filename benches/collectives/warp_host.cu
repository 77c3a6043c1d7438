// Times the kernels of warp.c, from the file that has this program's name and `.cubin`.
#include "measure.cuh"

template <class T> static void time_kernel(cudaLibrary_t library, const char *name) {
  cudaKernel_t kernel;
  require(cudaLibraryGetKernel(&kernel, library, name));
  report(name, time_chain<T>(name, kernel));
}

int main(int, char **arguments) {
  cudaLibrary_t library;
  std::string path = std::string(arguments[0]) + ".cubin";
  require(cudaLibraryLoadFromFile(&library, path.c_str(), 0, 0, 0, 0, 0, 0));
  time_kernel<uint32_t>(library, "warp_sum_u32");
  time_kernel<float>(library, "warp_sum_f32");
  time_kernel<double>(library, "warp_sum_f64");
  time_kernel<uint32_t>(library, "warp_scan_u32");
  time_kernel<uint32_t>(library, "sparse_sum_u32");
  time_kernel<float>(library, "sparse_sum_f32");
  time_kernel<uint32_t>(library, "sparse_scan_u32");
}
