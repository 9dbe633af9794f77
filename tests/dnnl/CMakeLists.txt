tenon_add_suite(dnnl tenon::dnnl)
target_sources(dnnl_tests PRIVATE allocations.cpp support.cpp)
foreach(setting IN ITEMS auto fast)
  add_test(NAME dnnl.conv_${setting} COMMAND dnnl_tests --gtest_filter=*UsesWinogradsMethodOnlyWhenAsked)
  set_tests_properties(dnnl.conv_${setting} PROPERTIES ENVIRONMENT TENON_CONV=${setting})
endforeach()

add_executable(dnnl_c_client c_client.c)
set_target_properties(dnnl_c_client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(dnnl_c_client PRIVATE -pedantic-errors)
target_link_libraries(dnnl_c_client PRIVATE tenon::dnnl)
if(TENON_SANITIZE)
  set_target_properties(dnnl_c_client PROPERTIES LINKER_LANGUAGE CXX)  # For the C++ part of the sanitizers' runtime.
endif()
add_test(NAME dnnl.c_client COMMAND dnnl_c_client)

if(CMAKE_CROSSCOMPILING)
  return()
endif()
find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl_threadpool.h)
find_library(ONEDNN_LIBRARY libdnnl.so.2)
if(ONEDNN_LIBRARY)
  file(STRINGS ${ONEDNN_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h onednn_is_2_6 REGEX "VERSION_MINOR 6$")
endif()
if(NOT onednn_is_2_6)
  message(WARNING "oneDNN 2.6 is not installed, so the tests that compare with it are left out")
  return()
endif()

set(our_headers ${PROJECT_SOURCE_DIR}/compat/dnnl/include)
add_test(NAME onednn.headers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare_headers.py
                                     ${CMAKE_CXX_COMPILER} ${ONEDNN_INCLUDE_DIR} ${our_headers})

include(headers/headers.cmake)

file(GLOB client_sources CONFIGURE_DEPENDS client/*.cpp)

# Under the sanitizers the client runs on Tenon alone. In that build, oneDNN's answer to one PReLU varies between runs.
if(TENON_SANITIZE)
  add_executable(dnnl_client ${client_sources})
  set_target_properties(dnnl_client PROPERTIES CXX_STANDARD 11)
  target_link_libraries(dnnl_client PRIVATE tenon::dnnl)
  add_test(NAME dnnl.client COMMAND dnnl_client)
  return()
endif()

# One C++11 source, built with each library's headers, and each build run on both libraries.
foreach(headers IN ITEMS their our)
  set(client dnnl_client_with_${headers}_headers)
  add_executable(${client} ${client_sources})
  set_target_properties(${client} PROPERTIES CXX_STANDARD 11)
  target_link_libraries(${client} PRIVATE ${ONEDNN_LIBRARY})
  add_test(NAME onednn.${client} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare_libraries.py
                                         $<TARGET_FILE:${client}> $<TARGET_FILE_DIR:tenon_dnnl>)
endforeach()
set_tests_properties(onednn.dnnl_client_with_our_headers PROPERTIES ENVIRONMENT DNNL_DEFAULT_FPMATH_MODE=F16)
set_tests_properties(onednn.dnnl_client_with_their_headers PROPERTIES
                     ENVIRONMENT "ONEDNN_DEFAULT_FPMATH_MODE=bf16;ONEDNN_MAX_CPU_ISA=AVX2")
target_include_directories(dnnl_client_with_their_headers SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
target_include_directories(dnnl_client_with_our_headers PRIVATE ${our_headers})
add_test(NAME onednn.verbose COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare_verbose.py
                                     $<TARGET_FILE:dnnl_client_with_their_headers> $<TARGET_FILE_DIR:tenon_dnnl>)

# It loads both libraries itself.
file(GLOB differential_sources CONFIGURE_DEPENDS differential/*.cpp)
add_executable(dnnl_differential ${differential_sources})
target_include_directories(dnnl_differential SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
target_link_libraries(dnnl_differential PRIVATE ${CMAKE_DL_LIBS})
target_precompile_headers(dnnl_differential PRIVATE <algorithm> <functional> <map> <memory> <optional> <sstream> <vector>)
add_test(NAME onednn.differential COMMAND dnnl_differential ${ONEDNN_LIBRARY} $<TARGET_FILE:tenon_dnnl>
                                          ${PROJECT_SOURCE_DIR}/docs/onednn.md)
