# Each NAME_fuzzer.cpp here is a libFuzzer target. It is linked with the sources in the folder NAME, if there is one.

# Only the code that checks and translates arguments guides the search. Instrumented kernels compile very slowly.
set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table)
file(GLOB checking_sources ${PROJECT_SOURCE_DIR}/src/core/*.cpp ${PROJECT_SOURCE_DIR}/src/ops/*.cpp)
set_property(SOURCE ${checking_sources} TARGET_DIRECTORY tenon APPEND PROPERTY COMPILE_OPTIONS ${coverage})

# Builds the target `name` for `library`, and tests it with a fixed number of inputs from a fixed seed.
function(tenon_add_fuzzer name library runs)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp mutator.cpp ${sources})
  target_link_libraries(${name}_fuzzer PRIVATE test_support ${library})
  if(NOT TENON_SANITIZE)  # The linter reads the commands of a build without sanitizers.
    set_target_properties(${name}_fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()
  target_compile_options(${library} PRIVATE ${coverage})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer -seed=1 -runs=${runs} -entropic=0)
  # A family that the inputs never bring to execution fails the test too.
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT TENON_FUZZ_SEED=1 FAIL_REGULAR_EXPRESSION " 0 executed")
endfunction()

tenon_add_fuzzer(dnnl tenon_dnnl 60000)
tenon_add_fuzzer(solution tenon_miopen 50000)
