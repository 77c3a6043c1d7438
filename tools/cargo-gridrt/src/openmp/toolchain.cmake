# Builds each C, C++ and Fortran target with OpenMP offloading, and links gridrt.
cmake_policy(VERSION 3.24)

set(CMAKE_C_COMPILER clang-22 CACHE STRING "The C compiler")
set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "The C++ compiler")
set(CMAKE_Fortran_COMPILER flang-22 CACHE STRING "The Fortran compiler")
set(GRIDRT_GPU sm_90 CACHE STRING "The GPU to build for, such as sm_90 or gfx90a")

# CMake's own checks are about the host.
get_property(gridrt_is_check GLOBAL PROPERTY IN_TRY_COMPILE)
if(gridrt_is_check)
  return()
endif()

# CMake reads this file several times.
include_guard(DIRECTORY)

if(GRIDRT_GPU MATCHES "^gfx")
  set(gridrt_flang_config flang-amd.cfg)
else()
  set(gridrt_flang_config flang-nvidia.cfg)
endif()

# Unlike CMAKE_<LANG>_FLAGS_INIT, options outlast the user's own flags and follow GRIDRT_GPU.
function(gridrt_offload languages config)
  foreach(option "--config=${CMAKE_CURRENT_LIST_DIR}/${config}" -fopenmp --offload-arch=${GRIDRT_GPU})
    add_compile_options("$<$<COMPILE_LANGUAGE:${languages}>:${option}>")
    add_link_options("$<$<LINK_LANGUAGE:${languages}>:${option}>")
  endforeach()
endfunction()
gridrt_offload(C,CXX clang.cfg)
gridrt_offload(Fortran ${gridrt_flang_config})
