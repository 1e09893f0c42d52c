cmake_minimum_required(VERSION 3.20)
project(pfe_backends LANGUAGES NONE)

# A machine that cannot build the kernels gets py_ecc alone, with a note that says why. Any other
# failure, such as a compile error or a wrong hash, fails the build.
include(CheckLanguage)
check_language(C)
check_language(CXX)
if(NOT CMAKE_C_COMPILER OR NOT CMAKE_CXX_COMPILER)
  set(obstacle "no C and C++ compiler was found when pfe-framework was installed")
elseif(WIN32 OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64|aarch64|arm64)$")
  set(obstacle "its kernels need a Unix system on x86-64 or 64-bit Arm")
endif()
if(DEFINED obstacle)
  message(WARNING "Installing without the blst backend: ${obstacle}.")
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

include(cmake/blst_source.cmake)
add_library(blst OBJECT "${blst_source}/src/server.c" "${blst_source}/build/assembly.S")
target_include_directories(blst SYSTEM PUBLIC "${blst_source}/bindings")
# The options of blst's own build script. A portable build picks ADX code at run time.
target_compile_definitions(blst PRIVATE __BLST_PORTABLE__)
target_compile_options(blst PRIVATE -O2 -fno-builtin)

file(GLOB kernel_sources CONFIGURE_DEPENDS native/blst/*.cpp)
add_library(blst_kernels OBJECT ${kernel_sources} native/common/host_memory.cpp)
target_include_directories(blst_kernels PUBLIC native pfe_backends/native)
target_compile_options(blst_kernels PRIVATE -O2 -Wall -Wextra -fno-strict-aliasing)
target_link_libraries(blst_kernels PUBLIC blst Threads::Threads)

# blst's field functions are hidden symbols, so they must be in the same library as the kernels.
add_library(pfe_blst MODULE)
target_link_libraries(pfe_blst PRIVATE blst_kernels blst)
set_target_properties(pfe_blst PROPERTIES SUFFIX ".so")
if(NOT APPLE)
  # Another copy of blst in the process must not take over our calls.
  target_link_options(pfe_blst PRIVATE -Wl,-Bsymbolic -Wl,-z,noexecstack)
endif()
install(TARGETS pfe_blst DESTINATION pfe_backends/native)
install(FILES "${blst_source}/LICENSE" DESTINATION pfe_backends/native RENAME LICENSE.blst)

# A program of the tests', linked with the very objects that the library is made of.
if(PFE_TEST_PROGRAM)
  add_executable(test_blst "${PFE_TEST_PROGRAM}")
  target_link_libraries(test_blst PRIVATE blst_kernels blst)
endif()
