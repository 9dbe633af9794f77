file(GLOB sources CONFIGURE_DEPENDS *.cpp operations/*.cpp)
tenon_add_replacement(tenon_dnnl dnnl 2 ${sources})
add_library(tenon::dnnl ALIAS tenon_dnnl)
target_precompile_headers(tenon_dnnl PRIVATE ${tenon_standard_headers})
# The engine keeps a pointer to the function that caps the instruction set, so the library is never unloaded.
target_link_options(tenon_dnnl PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# The entry points are defined inside a namespace, where g++ would hide them. The linker script hides the rest.
set_target_properties(tenon_dnnl PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(tenon_dnnl PRIVATE -fno-semantic-interposition)
# A client in C may pass any int for an enum, and the entry points must read it to refuse it.
if(TENON_SANITIZE)
  target_compile_options(tenon_dnnl PRIVATE -fno-sanitize=enum)
endif()
