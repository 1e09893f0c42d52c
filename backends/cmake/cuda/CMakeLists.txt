# The same sources as the portable backend's, through nvcc. A source's language is set for a whole
# folder of the build, which is why this is a folder of its own.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
file(GLOB engine CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/native/engines/cuda_*.cpp")
set(sources ${kernels} ${engine})
set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
add_backend(cuda SOURCES ${sources} WITH ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_kernels PRIVATE PFE_NARROW_WORDS)
# A call to host code from a kernel is only a warning by default. ptxas's report goes to the log.
set(options -Werror=all-warnings -Xptxas=-v -Xcompiler=-fno-strict-aliasing,-Wno-unknown-pragmas)
target_compile_options(cuda_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${options}>")
