# Enables CUDA, for PFE_CUDA_ARCHITECTURES, or else for the GPUs of this machine, or else for the
# common ones that this nvcc knows.
if(CMAKE_VERSION VERSION_LESS 3.24)
  message(FATAL_ERROR "PFE_CUDA needs CMake 3.24 or later, to find the machine's GPUs.")
endif()
enable_language(CUDA)

if(NOT "$ENV{PFE_CUDA_ARCHITECTURES}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{PFE_CUDA_ARCHITECTURES}")
elseif(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
  set(CMAKE_CUDA_ARCHITECTURES native)
else()
  # Code for x0 runs on every later xy. The newest also goes in as PTX, which a driver can compile
  # for a GPU that is newer still.
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known
                  COMMAND_ERROR_IS_FATAL ANY)
  set(CMAKE_CUDA_ARCHITECTURES "")
  foreach(common 75 80 90 100 120)
    if(known MATCHES "sm_${common}\n")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${common}-real)
      set(newest ${common})
    endif()
  endforeach()
  list(APPEND CMAKE_CUDA_ARCHITECTURES ${newest}-virtual)
endif()
message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")
