# libtenon-cuda.so, which libtenon.so loads when a CUDA device is first asked for.

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
add_library(tenon_cuda SHARED ${sources} ../core/loop_plan.cpp)
target_include_directories(tenon_cuda PRIVATE ..)
target_link_libraries(tenon_cuda PRIVATE tenon CUDA::cublasLt CUDA::cudart_static)
target_compile_options(tenon_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
set_target_properties(tenon_cuda PROPERTIES
  OUTPUT_NAME tenon-cuda SOVERSION ${PROJECT_VERSION}
  CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
tenon_export_only(tenon_cuda exports.map)
install(TARGETS tenon_cuda LIBRARY NAMELINK_SKIP)

# The compiler's report on each of our kernels: one that spills registers or has a stack frame draws a warning.
set(report --warn-on-spills,--warn-on-local-memory-usage$<$<BOOL:${TENON_WERROR}>:,--warning-as-error>)
list(FILTER sources INCLUDE REGEX "\\.cu$")
list(FILTER sources EXCLUDE REGEX "/cub.cu$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-Xptxas=${report}")
