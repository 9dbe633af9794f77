file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tenon_add_replacement(tenon_miopen MIOpen 1 ${sources})
# The adapter only translates, so it is compiled for a quick build.
target_compile_options(tenon_miopen PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${TENON_SANITIZE}>>>:-O2>)
target_precompile_headers(tenon_miopen PRIVATE ${tenon_standard_headers} <chrono> <deque> <map> <variant>)
# A client in C may pass any int for an enum, and the entry points must read it to refuse it.
if(TENON_SANITIZE)
  target_compile_options(tenon_miopen PRIVATE -fno-sanitize=enum)
endif()
add_library(tenon::miopen ALIAS tenon_miopen)
