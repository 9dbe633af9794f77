# Language levels, warnings and sanitizers for everything in this project.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(tenon_x86 ON)
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  message(FATAL_ERROR "Tenon has no kernels for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TENON_WERROR})

# Options structs are filled by designated initialisers that name only some of their fields.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# clang's would count a member enumerator as hiding a function of the same name.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow>")

# Only fma() fuses, so a formula rounds alike in a loop's body and in its tail.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>")

if(TENON_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=address,undefined)
  # Unrolling instrumented loops gains nothing and doubles the time to compile them.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-mllvm -pragma-unroll-threshold=0;-Wno-pass-failed>")
endif()

# The build tree has the installed layout, so one relative RUNPATH serves both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Every call clears and copies a few dozen shapes. Tuned for no processor in particular, g++ does so with string
# instructions, which are slow to start. This selects no instruction that the baseline lacks.
if(tenon_x86)
  set(tenon_short_copies -mtune=skylake)
endif()

# Parsing the standard library is most of the cost of a short file. ccache would not cache a file that used these.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
set(tenon_standard_headers <algorithm> <array> <atomic> <cmath> <functional> <memory> <optional> <span> <sstream>
                           <stdexcept> <string> <vector>)

# Exports from `target` only the symbols that the linker script `script` lists.
function(tenon_export_only target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endfunction()
