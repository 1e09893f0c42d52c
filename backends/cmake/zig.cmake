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
elseif(NOT "$ENV{PFE_TARGET}" MATCHES "^(windows-x64|macos-arm64)?$")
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

set(toolchain "${CMAKE_BINARY_DIR}/zig_toolchain.cmake")
configure_file("${CMAKE_CURRENT_LIST_DIR}/zig_toolchain.cmake.in" "${toolchain}" @ONLY)

message(STATUS "Trying ${zig}, which on its first run takes minutes to compile its own libraries")
set(trial "${CMAKE_BINARY_DIR}/trial")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/trial" -B "${trial}"
          -G "${CMAKE_GENERATOR}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
          -DCMAKE_BUILD_TYPE=Release --toolchain "${toolchain}")
execute_process(COMMAND "${CMAKE_COMMAND}" --build "${trial}" RESULT_VARIABLE failed)
if(failed AND NOT "$ENV{PFE_TARGET}" STREQUAL "")
  message(FATAL_ERROR "PFE_TARGET is set, but the compiler in the package ziglang does not work.")
elseif(failed)
  set(obstacle "the compiler in the package ziglang did not work when pfe-framework was installed")
else()
  include("${toolchain}")
endif()
