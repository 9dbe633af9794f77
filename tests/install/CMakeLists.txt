# A project that knows only oneDNN's and MIOpen's package names. scripts/check points it at an installed Tenon.
cmake_minimum_required(VERSION 3.25)
project(outside C CXX)
enable_testing()

find_package(dnnl 2.6 REQUIRED)
find_package(miopen REQUIRED)

add_executable(onednn ../../examples/onednn.cpp)
add_executable(miopen ../../examples/miopen.c)
target_link_libraries(onednn PRIVATE DNNL::dnnl)
target_link_libraries(miopen PRIVATE MIOpen)

add_test(NAME onednn COMMAND ${CMAKE_COMMAND} -E env TENON_VERBOSE=1 $<TARGET_FILE:onednn>)
add_test(NAME miopen COMMAND ${CMAKE_COMMAND} -E env TENON_VERBOSE=1 $<TARGET_FILE:miopen>)
set_tests_properties(onednn miopen PROPERTIES PASS_REGULAR_EXPRESSION "tenon: .* on cpu")
