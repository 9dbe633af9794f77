cmake_minimum_required(VERSION 3.25)
project(tenon VERSION 0.1.0 DESCRIPTION "Deep-learning primitives for CPUs and NVIDIA GPUs" LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests (needs GoogleTest and RapidCheck)" ${PROJECT_IS_TOP_LEVEL})
option(TENON_BUILD_EXAMPLES "Build the examples and the demo" ${PROJECT_IS_TOP_LEVEL})
option(TENON_WERROR "Treat warnings as errors" OFF)
option(TENON_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)

add_subdirectory(src)
add_subdirectory(compat/common)
add_subdirectory(compat/miopen)
add_subdirectory(compat/dnnl)

include(cmake/install.cmake)

enable_testing()
if(TENON_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
