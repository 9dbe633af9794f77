file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tenon_add_replacement(tenon_miopen MIOpen 1 ${sources})
# The adapter only translates, so it is compiled for a quick build.
target_compile_options(tenon_miopen PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${TENON_SANITIZE}>>>:-O2>)
target_precompile_headers(tenon_miopen PRIVATE ${tenon_standard_headers} <chrono> <variant>)
add_library(tenon::miopen ALIAS tenon_miopen)
