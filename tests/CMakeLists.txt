find_package(OpenMP REQUIRED COMPONENTS CXX)

# References and checks gain nothing from more, and compile much faster.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O1>")

# The references and the harness need no test framework.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp reference/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tenon OpenMP::OpenMP_CXX)

if(TENON_CUDA_TESTS)
  add_subdirectory(cuda)
endif()
if(NOT BUILD_TESTING)
  return()
endif()

find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
get_property(cpu_targets GLOBAL PROPERTY tenon_cpu_targets)

add_library(test_main STATIC framework/main.cpp framework/property.cpp)
target_include_directories(test_main SYSTEM PRIVATE ${RAPIDCHECK_INCLUDE_DIR})
target_link_libraries(test_main PUBLIC test_support GTest::gtest PRIVATE ${RAPIDCHECK_LIBRARY})

# Builds the tests in `folder` into one program, linked with the remaining arguments, and runs it on every target.
function(tenon_add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_main ${ARGN})
  foreach(target IN LISTS cpu_targets)
    add_test(NAME ${folder}.${target} COMMAND ${folder}_tests)
    set_tests_properties(${folder}.${target} PROPERTIES ENVIRONMENT TENON_ISA=${target} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

tenon_add_suite(native)
add_subdirectory(dnnl)
add_subdirectory(project)

tenon_add_suite(miopen tenon::miopen)
add_library(miopen_header OBJECT miopen/header.c miopen/header.cpp)
target_link_libraries(miopen_header PRIVATE tenon::miopen)
target_compile_options(miopen_header PRIVATE -pedantic-errors)
set_target_properties(miopen_header PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11)
