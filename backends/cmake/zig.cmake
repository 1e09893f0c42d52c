# Compiles with the clang in the package ziglang: on Windows, or for the platform in PFE_TARGET.
#
# The kernels need extensions that Visual Studio lacks. And MinGW's GCC puts AVX vectors on a stack
# that it has not aligned for them (its bug 54412).
if("$ENV{PFE_CUDA}")
  message(FATAL_ERROR "PFE_CUDA is set, but the GPU's backend builds only on Linux, for Linux.")
endif()

if("$ENV{PFE_TARGET}" STREQUAL "macos-arm64")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_PROCESSOR arm64)
  set(zig_target aarch64-macos.11.0)
  set(CMAKE_INSTALL_NAME_TOOL unused) # CMake insists on one, and this build never runs it
elseif("$ENV{PFE_TARGET}" MATCHES "^(windows-x64)?$")
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR AMD64)
  set(zig_target x86_64-windows-gnu)
else()
  message(FATAL_ERROR "PFE_TARGET is '$ENV{PFE_TARGET}'; set it to windows-x64 or macos-arm64.")
endif()

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import sys, ziglang; sys.stdout.buffer.write(ziglang.__path__[0].encode())"
  OUTPUT_VARIABLE zig_folder COMMAND_ERROR_IS_FATAL ANY)
file(TO_CMAKE_PATH "${zig_folder}" zig_folder)
find_program(zig zig PATHS "${zig_folder}" NO_DEFAULT_PATH NO_CACHE REQUIRED)
set(CMAKE_C_COMPILER "${zig}" cc -target ${zig_target})
set(CMAKE_ASM_COMPILER "${zig}" cc -target ${zig_target})
set(CMAKE_CXX_COMPILER "${zig}" c++ -target ${zig_target})
