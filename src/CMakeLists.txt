find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB engine_sources CONFIGURE_DEPENDS core/*.cpp ops/*.cpp cpu/*.cpp cpu/convolution/*.cpp cpu/rnn/*.cpp)
add_library(tenon SHARED ${engine_sources})
add_library(tenon::tenon ALIAS tenon)
target_include_directories(tenon
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_compile_features(tenon PUBLIC cxx_std_20)
target_compile_definitions(tenon PRIVATE TENON_VERSION="${PROJECT_VERSION}")
target_compile_options(tenon PRIVATE -fno-semantic-interposition ${tenon_short_copies})
target_precompile_headers(tenon PRIVATE ${tenon_standard_headers})
target_link_libraries(tenon PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# Threads keep scratch that the library must outlive, so it is never unloaded.
target_link_options(tenon PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(tenon PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
tenon_export_only(tenon exports.map)

# Compiles every kernel into the namespace tenon::cpu::<name>, with the remaining arguments as flags.
function(tenon_add_cpu_target name)
  file(GLOB kernel_sources CONFIGURE_DEPENDS cpu/kernels/*.cpp)
  add_library(tenon_${name} OBJECT ${kernel_sources})
  target_include_directories(tenon_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(tenon_${name} PRIVATE TENON_TARGET=${name})
  target_compile_options(tenon_${name} PRIVATE -fno-trapping-math -fno-math-errno -fno-exceptions ${ARGN})
  target_sources(tenon PRIVATE $<TARGET_OBJECTS:tenon_${name}>)
  # Sanitized kernels are very slow to compile, and all targets have the same source. One of each architecture is
  # instrumented and tested; the others need only link.
  if(TENON_SANITIZE AND NOT name MATCHES "^(avx2|neon)$")
    target_compile_options(tenon_${name} PRIVATE -fno-sanitize=all -O0 -g0)
  else()
    set_property(GLOBAL APPEND PROPERTY tenon_tested_targets ${name})
  endif()
endfunction()

# Its loops run only a few times each, so the copies that -O3 makes of them buy nothing.
set_source_files_properties(cpu/kernels/window.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

if(tenon_x86)
  # Skylake and its heirs decode a jump across a 32-byte boundary anew each time, which can cost a tight loop an eighth.
  set(aligned_jumps $<$<CXX_COMPILER_ID:GNU>:-Wa$<COMMA>>-mbranches-within-32B-boundaries)
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 ${aligned_jumps})
  tenon_add_cpu_target(baseline)
  tenon_add_cpu_target(avx2 ${avx2_flags} -mtune=skylake)
  tenon_add_cpu_target(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                       -mtune=skylake-avx512 -mprefer-vector-width=512)
else()
  # Scheduling before registers are allocated hoists a tile's loads until its sums spill.
  tenon_add_cpu_target(neon $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()

# Copied as vectors, the fields of a struct that was just built wait for their stores: half the cost of a small block.
target_compile_options(tenon PRIVATE -fno-tree-slp-vectorize)

# Instrumented, the matrix kernels take many minutes to compile. The tests' guard pages watch their accesses instead.
if(TENON_SANITIZE)
  set_source_files_properties(cpu/kernels/matrix.cpp cpu/kernels/matrix_pairs.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
