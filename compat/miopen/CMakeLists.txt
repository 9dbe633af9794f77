file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tenon_add_replacement(tenon_miopen MIOpen 1 ${sources})
add_library(tenon::miopen ALIAS tenon_miopen)
