# One set of tests, built twice: for a GPU, and for the back end's own source under a host emulation of CUDA.

find_package(CUDAToolkit 12.2 QUIET)
if(NOT CUDAToolkit_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuda_test_cases OBJECT ${sources})
target_link_libraries(cuda_test_cases PUBLIC test_support tenon::dnnl tenon::miopen CUDA::toolkit)

if(TARGET tenon_cuda)
  add_executable(cuda_tests)
  target_link_libraries(cuda_tests PRIVATE cuda_test_cases CUDA::cudart_static)
  add_dependencies(cuda_tests tenon_cuda)
  add_test(NAME cuda.gpu COMMAND cuda_tests)
  set_tests_properties(cuda.gpu PROPERTIES SKIP_RETURN_CODE 77)

  add_library(tenon_cuda_bench MODULE ${PROJECT_SOURCE_DIR}/bench/cuda_bridge.cpp)
  target_link_libraries(tenon_cuda_bench PRIVATE tenon)
endif()

if(BUILD_TESTING)
  add_subdirectory(emulator)
  add_executable(cuda_emulated_tests)
  target_link_libraries(cuda_emulated_tests PRIVATE cuda_test_cases cuda_emulator)
  add_dependencies(cuda_emulated_tests tenon_cuda_emulated)
  add_test(NAME cuda.emulated COMMAND cuda_emulated_tests --in-place)
  add_test(NAME cuda.emulated_mirror COMMAND cuda_emulated_tests --percent 10)
  set_tests_properties(cuda.emulated cuda.emulated_mirror PROPERTIES
                       ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tenon_cuda_emulated>)
endif()
