cmake_minimum_required(VERSION 3.20)
if(CMAKE_HOST_WIN32 OR NOT "$ENV{PFE_TARGET}" STREQUAL "")
  include(cmake/zig.cmake)
endif()
project(pfe_backends LANGUAGES NONE)

# A machine that cannot build the kernels gets py_ecc alone, with a note that says why. Any other
# failure, such as a compile error or a wrong hash, fails the build.
if(NOT DEFINED obstacle)
  include(CheckLanguage)
  check_language(C)
  check_language(CXX)
  if(NOT CMAKE_C_COMPILER OR NOT CMAKE_CXX_COMPILER)
    set(obstacle "no C and C++ compiler was found when pfe-framework was installed")
  elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64|aarch64|arm64)$")
    set(obstacle "its kernels need an x86-64 or 64-bit Arm processor")
  endif()
endif()
if(DEFINED obstacle AND "$ENV{PFE_CUDA}")
  message(FATAL_ERROR "PFE_CUDA is set, but ${obstacle}.")
elseif(DEFINED obstacle)
  message(WARNING "Installing without the native backends: ${obstacle}.")
  file(WRITE "${CMAKE_BINARY_DIR}/not-built.txt" "${obstacle}")
  install(FILES "${CMAKE_BINARY_DIR}/not-built.txt" DESTINATION pfe_backends/native)
  return()
endif()

enable_language(C CXX ASM)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Threads REQUIRED)

# For tests: the process that loads a build with PFE_SANITIZE must preload the sanitizer's runtime.
# With all these checks in the code, -O2 would take four times as long to compile.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -Og)
# With CMAKE_UNITY_BUILD, each backend is one file, but for those with options of their own.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Builds libpfe_NAME.so, or .dll, from sources. PFE_TEST_PROGRAM, a source of the tests', is linked as
# test_NAME with the very objects that the library is made of.
function(add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;WITH")
  set(common "${PROJECT_SOURCE_DIR}/native/common")
  add_library(${name}_kernels OBJECT ${arg_SOURCES} "${common}/log_slots.cpp" "${common}/room.cpp")
  target_include_directories(${name}_kernels PUBLIC "${PROJECT_SOURCE_DIR}/native"
                                                    "${PROJECT_SOURCE_DIR}/pfe_backends/native")
  set(options -O2 -Wall -Wextra -fno-strict-aliasing)
  if("$ENV{PFE_SANITIZE}" AND NOT name STREQUAL "cuda")
    list(APPEND options ${sanitizers})
    target_link_options(${name}_kernels PUBLIC ${sanitizers})
  endif()
  target_compile_options(${name}_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
  target_link_libraries(${name}_kernels PUBLIC ${arg_WITH} Threads::Threads)

  add_library(pfe_${name} MODULE)
  target_link_libraries(pfe_${name} PRIVATE ${name}_kernels ${arg_WITH})
  if(WIN32)
    target_link_libraries(pfe_${name} PRIVATE bcrypt) # the system's randomness
  elseif(NOT APPLE)
    # Another backend, or another copy of blst, must not take over the library's calls to itself.
    target_link_options(pfe_${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,noexecstack)
  endif()
  install(TARGETS pfe_${name} DESTINATION pfe_backends/native)

  if(PFE_TEST_PROGRAM)
    add_executable(test_${name} "${PFE_TEST_PROGRAM}")
    target_compile_definitions(test_${name} PRIVATE PFE_TESTING_${name})
    target_link_options(test_${name} PRIVATE ${PFE_TEST_LINK_OPTIONS})
    target_link_libraries(test_${name} PRIVATE ${name}_kernels ${arg_WITH})
  endif()
endfunction()

if(SKBUILD) # the tests' own builds need no Python module
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(header "${PROJECT_SOURCE_DIR}/pfe_backends/native/pfe.h")
  add_custom_command(OUTPUT _interface.py DEPENDS "${header}"
    COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/write_interface.py" "${header}"
            _interface.py)
  add_custom_target(interface ALL DEPENDS _interface.py)
  install(FILES "${CMAKE_BINARY_DIR}/_interface.py" DESTINATION pfe_backends/native)
endif()

include(cmake/blst_source.cmake)
add_library(blst OBJECT "${blst_source}/src/server.c" "${blst_source}/build/assembly.S")
target_include_directories(blst SYSTEM PUBLIC "${blst_source}/bindings")
# The options of blst's own build script. A portable build picks ADX code at run time.
target_compile_definitions(blst PRIVATE __BLST_PORTABLE__)
target_compile_options(blst PRIVATE -O2 -fno-builtin)
install(FILES "${blst_source}/LICENSE" DESTINATION pfe_backends/native RENAME LICENSE.blst)

# Gives a backend the fast methods of native/batch, over its host's arithmetic and lanes for a curve.
# The lanes' own files come last: native/lanes/all.hpp says why.
file(GLOB batch CONFIGURE_DEPENDS native/batch/*.cpp)
function(add_batches name host curve lanes)
  target_sources(${name}_kernels PRIVATE ${batch} native/lanes/choice.cpp)
  target_compile_definitions(${name}_kernels PRIVATE ${host} PFE_CURVE=${curve})
  set(target "${CMAKE_OSX_ARCHITECTURES}")
  if(NOT target)
    set(target "${CMAKE_SYSTEM_PROCESSOR}")
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 10)
    message(WARNING "Building ${name} without vector code, which needs GCC 10 or later.")
  elseif(target MATCHES "^(x86_64|amd64|AMD64)$")
    foreach(lane IN LISTS lanes)
      target_sources(${name}_kernels PRIVATE native/lanes/${lane}.cpp)
    endforeach()
    target_compile_definitions(${name}_kernels PRIVATE PFE_X86_LANES)
  endif()
endfunction()
set_source_files_properties(native/lanes/avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
set_source_files_properties(native/lanes/avx512.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
set_source_files_properties(native/lanes/ifma.cpp PROPERTIES COMPILE_OPTIONS "-mavx512ifma;-mavx512vl")

# blst's field functions are hidden symbols, so they must be in the same library as the kernels.
file(GLOB blst_sources CONFIGURE_DEPENDS native/blst/*.cpp)
add_backend(blst SOURCES ${blst_sources} native/common/host_memory.cpp WITH blst)
add_batches(blst PFE_BLST_HOST Bls12381 "avx2;avx512;ifma")

file(GLOB kernels CONFIGURE_DEPENDS native/kernels/*.cpp)
add_backend(portable SOURCES ${kernels} native/engines/cpu.cpp native/common/host_memory.cpp)
add_batches(portable PFE_OWN_HOST Bn254 "avx2;avx512")

if("$ENV{PFE_CHECKING}")
  add_backend(checking SOURCES ${kernels} native/engines/checking.cpp)
  target_compile_definitions(checking_kernels PRIVATE PFE_NARROW_WORDS)
endif()

if("$ENV{PFE_CUDA}")
  include(cmake/cuda_architectures.cmake)
  add_subdirectory(cmake/cuda)
endif()
