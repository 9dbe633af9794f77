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

# Without a path of its own, a program finds libdnnl.so.2 where the installed command tells it to.
find_program(TENON tenon PATHS ${CMAKE_PREFIX_PATH}/../../bin NO_DEFAULT_PATH REQUIRED)
add_executable(onednn_without_path ../../examples/onednn.cpp)
target_link_libraries(onednn_without_path PRIVATE DNNL::dnnl)
set_target_properties(onednn_without_path PROPERTIES SKIP_BUILD_RPATH ON)
add_test(NAME command COMMAND ${TENON} run --profile -- $<TARGET_FILE:onednn_without_path>)
set_tests_properties(command PROPERTIES PASS_REGULAR_EXPRESSION "11 -7 3 -3.*GFLOP/s  inner_product")
