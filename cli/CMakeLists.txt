find_package(CLI11 2 QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "CLI11 was not found, so the tenon command is left out")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenon_command ${sources})
target_link_libraries(tenon_command PRIVATE tenon CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_options(tenon_command PRIVATE -Os)  # CLI11 compiles much faster so.
add_dependencies(tenon_command tenon_dnnl tenon_miopen)

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tenon_command PROPERTIES OUTPUT_NAME tenon INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
install(TARGETS tenon_command)
