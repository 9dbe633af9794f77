find_package(OpenMP REQUIRED COMPONENTS CXX)

# References and checks gain nothing from more, and compile much faster. At this level g++ takes a struct's padding for
# uninitialised data.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O1>" "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>")

# The references and the harness need no test framework.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp reference/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tenon OpenMP::OpenMP_CXX)

# The sanitizers watch the libraries. Instrumenting the checks and references too would double the time of that run.
if(TENON_SANITIZE)
  target_compile_options(test_support PUBLIC -fno-sanitize=all)
endif()

if(TENON_CUDA_TESTS)
  add_subdirectory(cuda)
endif()
if(NOT BUILD_TESTING)
  return()
endif()

find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
get_property(cpu_targets GLOBAL PROPERTY tenon_tested_targets)

# The suites share its precompiled header, so all must compile alike.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_library(test_main STATIC framework/main.cpp framework/property.cpp)
target_include_directories(test_main SYSTEM PRIVATE ${RAPIDCHECK_INCLUDE_DIR})
target_link_libraries(test_main PUBLIC test_support GTest::gtest PRIVATE ${RAPIDCHECK_LIBRARY})
target_precompile_headers(test_main PRIVATE ${tenon_standard_headers} <gtest/gtest.h>)

# These instruction sets differ from a compiled target only in the dot instructions of its matrix products.
if(tenon_x86)
  set(dot_variants avx2_vnni avx512_vnni avx512_bf16)
else()
  set(dot_variants neon_dot)
  # Under QEMU, each runs on a core that has nothing newer.
  set(emulated_neon QEMU_CPU=cortex-a53)
  set(emulated_neon_dot QEMU_CPU=neoverse-n1)
endif()

# Runs a suite, with the remaining arguments, on one instruction set. It skips itself if the CPU lacks that.
function(tenon_run_suite folder isa)
  add_test(NAME ${folder}.${isa} COMMAND ${folder}_tests ${ARGN})
  set_tests_properties(${folder}.${isa} PROPERTIES ENVIRONMENT "TENON_ISA=${isa};${emulated_${isa}}" SKIP_RETURN_CODE 77)
endfunction()

# Builds the tests in `folder` into one program, linked with the remaining arguments, and runs it on every target.
function(tenon_add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_main ${ARGN})
  target_precompile_headers(${folder}_tests REUSE_FROM test_main)
  foreach(target IN LISTS cpu_targets)
    tenon_run_suite(${folder} ${target})
  endforeach()
  if(sources MATCHES "/(matmul|inner_product)_test")
    foreach(variant IN LISTS dot_variants)
      string(REGEX REPLACE "_.*" "" target ${variant})
      if(target IN_LIST cpu_targets)
        tenon_run_suite(${folder} ${variant} --gtest_filter=*Matmul*:*Convolution*:*InnerProduct*:*Gemm*:*Rnn*-Scratch.*)
      endif()
    endforeach()
  endif()
endfunction()

tenon_add_suite(native)
add_subdirectory(dnnl)
add_subdirectory(project)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(cli)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(fuzz)
endif()
if(TENON_PYTHON)
  add_subdirectory(python)
endif()

tenon_add_suite(miopen tenon::miopen tenon::hip)
add_library(miopen_header OBJECT miopen/header.c miopen/header.cpp)
target_link_libraries(miopen_header PRIVATE tenon::miopen)
target_compile_options(miopen_header PRIVATE -pedantic-errors)
set_target_properties(miopen_header PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11)
if(TENON_PYTHON)
  add_test(NAME miopen.tables COMMAND ${TENON_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/miopen/tables_test.py ${CMAKE_CXX_COMPILER}
                                      ${PROJECT_SOURCE_DIR}/compat/miopen/include $<TARGET_FILE:tenon_miopen>)
endif()
