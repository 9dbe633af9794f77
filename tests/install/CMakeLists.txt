# A project that knows only the package names of oneDNN, MIOpen and HIP. scripts/check points it at an installed Tenon.
cmake_minimum_required(VERSION 3.25)
project(outside C CXX)
enable_testing()

find_package(dnnl 2.6 REQUIRED)
find_package(miopen REQUIRED)

# The stand-in for HIP needs a prefix of its own.
find_package(hip QUIET)
if(hip_DIR MATCHES "host-hip")
  message(FATAL_ERROR "The stand-in for HIP was found without being asked for")
endif()
unset(hip_DIR CACHE)
find_package(hip REQUIRED PATHS ${CMAKE_PREFIX_PATH}/host-hip NO_DEFAULT_PATH)
add_executable(digits ../../examples/digits/main.c ../../examples/digits/network.c)
target_link_libraries(digits PRIVATE MIOpen hip::host m)
set_target_properties(digits PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_test(NAME digits COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../project/check_digits.sh $<TARGET_FILE:digits> $ENV{TENON_PYTHON})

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
