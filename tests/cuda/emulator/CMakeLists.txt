find_package(Boost REQUIRED COMPONENTS context)

# Stands in for the CUDA runtime and cuBLASLt, behind NVIDIA's own declarations.
add_library(cuda_emulator SHARED blocks.cpp runtime.cpp cublas.cpp)
target_link_libraries(cuda_emulator PRIVATE Boost::context PUBLIC CUDA::toolkit)
set_target_properties(cuda_emulator PROPERTIES CXX_VISIBILITY_PRESET default)

# The back end as plain C++. A GPU faults on a misaligned access, so this does too.
file(GLOB backend CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cuda/*.cpp ${PROJECT_SOURCE_DIR}/src/cuda/*.cu)
set_source_files_properties(${backend} PROPERTIES LANGUAGE CXX)
add_library(tenon_cuda_emulated SHARED ${backend} ${PROJECT_SOURCE_DIR}/src/core/loop_plan.cpp)
target_include_directories(tenon_cuda_emulated PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tenon_cuda_emulated PRIVATE
  "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/device.hpp" -Wno-unknown-pragmas -fno-strict-aliasing
  $<$<NOT:$<BOOL:${TENON_SANITIZE}>>:-fsanitize=alignment -fsanitize-undefined-trap-on-error>)
if(TENON_SANITIZE)
  # The host's form of a conversion in cuda_bf16.hpp casts 2^63 to long long.
  target_compile_options(tenon_cuda_emulated PRIVATE -fno-sanitize=float-cast-overflow)
endif()
target_link_libraries(tenon_cuda_emulated PRIVATE tenon cuda_emulator)
set_target_properties(tenon_cuda_emulated PROPERTIES
  OUTPUT_NAME tenon-cuda SOVERSION ${PROJECT_VERSION} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)

# libtenon.so looks for its CUDA library in the folder that it was itself found in.
add_custom_command(TARGET tenon_cuda_emulated POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                   $<TARGET_FILE:tenon> $<TARGET_FILE_DIR:tenon_cuda_emulated>/$<TARGET_SONAME_FILE_NAME:tenon>)
