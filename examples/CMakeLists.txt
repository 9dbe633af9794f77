# Part of Tenon's build, and also a project of its own that builds against an installed Tenon.
cmake_minimum_required(VERSION 3.25)
project(tenon_examples C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(tenon REQUIRED)
  enable_testing()
endif()

function(add_example name source library output)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE ${library})
  add_test(NAME example.${name} COMMAND example-${name})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

add_example(native native.cpp tenon::tenon "^11 -3.5 3 -1.5")
add_example(onednn onednn.cpp tenon::dnnl "^11 -7 3 -3")
add_example(miopen miopen.c tenon::miopen "= .6, 8.")

add_executable(example-digits digits/main.c digits/network.c)
target_link_libraries(example-digits PRIVATE tenon::miopen tenon::hip m)

add_executable(tenon-demo demo/main.cpp demo/model.cpp demo/text.cpp)
target_link_libraries(tenon-demo PRIVATE tenon::tenon)
target_compile_options(tenon-demo PRIVATE -fno-math-errno)
