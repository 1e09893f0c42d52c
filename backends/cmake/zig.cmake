# Compiles with the clang in the package ziglang: on Windows, or for the system in PFE_TARGET. Sets
# `obstacle` if that cannot be done here.
#
# The kernels need extensions that Visual Studio lacks. And MinGW's GCC puts AVX vectors on a stack
# that it has not aligned for them (its bug 54412).

function(ask_python answer code)
  execute_process(COMMAND "${Python_EXECUTABLE}" -X utf8 -c "${code}" OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING UTF-8 ERROR_QUIET)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

if("$ENV{PFE_TARGET}" STREQUAL "none")
  set(obstacle "PFE_TARGET was none when pfe-framework was installed")
  return()
elseif("$ENV{PFE_CUDA}")
  set(obstacle "the GPU's backend builds only on Linux, for Linux")
  return()
elseif("$ENV{PFE_TARGET}" STREQUAL "macos-arm64")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_PROCESSOR arm64)
  set(CMAKE_INSTALL_NAME_TOOL unused) # CMake insists on one
  add_link_options(-shared) # zig 0.17 takes -bundle to mean a program
  set(zig_target aarch64-macos.11.0)
elseif("$ENV{PFE_TARGET}" MATCHES "^(windows-x64)?$")
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR AMD64)
  set(zig_target x86_64-windows-gnu)
else()
  message(FATAL_ERROR "PFE_TARGET is '$ENV{PFE_TARGET}', and not windows-x64, macos-arm64 or none.")
endif()

ask_python(platform "import sysconfig; print(sysconfig.get_platform())")
if("$ENV{PFE_TARGET}" STREQUAL "" AND NOT platform STREQUAL "win-amd64")
  set(obstacle "on Windows its kernels need a Python for x86-64, and this one is for ${platform}")
  return()
endif()

ask_python(zig_folder "import ziglang; print(ziglang.__path__[0])")
file(TO_CMAKE_PATH "${zig_folder}" zig_folder)
find_program(zig zig PATHS "${zig_folder}" NO_DEFAULT_PATH NO_CACHE)

# On its first run, zig compiles its C and C++ libraries, which takes some minutes.
message(STATUS "Trying ${zig}")
file(WRITE "${CMAKE_BINARY_DIR}/trial.cpp" "int main() { delete new int; }\n")
execute_process(COMMAND "${zig}" c++ -target ${zig_target} trial.cpp
                WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" RESULT_VARIABLE failed)
if(NOT failed EQUAL 0)
  set(obstacle "the compiler in the package ziglang did not work when pfe-framework was installed")
  return()
endif()

set(CMAKE_C_COMPILER "${zig}" cc -target ${zig_target})
set(CMAKE_ASM_COMPILER "${zig}" cc -target ${zig_target})
set(CMAKE_CXX_COMPILER "${zig}" c++ -target ${zig_target})
