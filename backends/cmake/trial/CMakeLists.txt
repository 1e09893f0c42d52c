# A library that needs all that the backends need of a compiler. See ../zig.cmake.
cmake_minimum_required(VERSION 3.24)
project(trial LANGUAGES C CXX ASM)
add_library(trial MODULE "${PROJECT_SOURCE_DIR}/../../native/common/room.cpp")
target_compile_features(trial PRIVATE cxx_std_17)
target_include_directories(trial PRIVATE ../../pfe_backends/native)
