# Tests that nothing of oneDNN's API is missing. They need ONEDNN_INCLUDE_DIR and ONEDNN_LIBRARY.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_test(NAME onednn.symbols COMMAND python3 ${here}/compare_symbols.py
                                     ${ONEDNN_INCLUDE_DIR} ${CMAKE_NM} $<TARGET_FILE:tenon_dnnl>)
if(TENON_SANITIZE)
  return()
endif()

find_program(TENON_CLANG NAMES clang++-14 clang++)
if(TENON_CLANG)
  add_test(NAME onednn.declarations COMMAND python3 ${here}/compare_declarations.py ${TENON_CLANG} ${CMAKE_CXX_COMPILER}
                                            ${ONEDNN_INCLUDE_DIR} ${PROJECT_SOURCE_DIR}/compat/dnnl/include)
else()
  message(WARNING "clang is not installed, so the test that reads oneDNN's declarations is left out")
endif()

# Our wrappers over oneDNN's own library, which judges what they pass to it.
add_executable(dnnl_rnn_wrappers ${here}/rnn_wrappers.cpp)
target_include_directories(dnnl_rnn_wrappers PRIVATE ${PROJECT_SOURCE_DIR}/compat/dnnl/include)
target_link_libraries(dnnl_rnn_wrappers PRIVATE ${ONEDNN_LIBRARY} GTest::gtest_main)
add_test(NAME onednn.rnn_wrappers COMMAND dnnl_rnn_wrappers)
