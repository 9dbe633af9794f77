# The replacements go in lib/tenon, so that installing never shadows a system library.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
set(replacement_dir ${CMAKE_INSTALL_LIBDIR}/tenon)

set_target_properties(tenon_miopen PROPERTIES EXPORT_NAME miopen)
set_target_properties(tenon_dnnl PROPERTIES EXPORT_NAME dnnl)
install(TARGETS tenon EXPORT tenon)
install(TARGETS tenon_dnnl tenon_miopen tenon_hip EXPORT tenon LIBRARY DESTINATION ${replacement_dir})
install(DIRECTORY include/tenon TYPE INCLUDE PATTERN detail EXCLUDE)
install(DIRECTORY compat/dnnl/include/ compat/miopen/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon/compat)
install(DIRECTORY compat/hip/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon/host-hip)

install(EXPORT tenon NAMESPACE tenon:: FILE tenon-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${package_dir})

# Lets a project's own find_package(package) find Tenon under `prefix`, with `target` standing for `ours`.
function(tenon_install_stand_in package version target ours prefix)
  file(RELATIVE_PATH to_package /${prefix}/cmake /${package_dir})
  configure_file(cmake/stand-in-config.cmake.in ${package}-config.cmake @ONLY)
  write_basic_package_version_file(${package}-config-version.cmake VERSION ${version} COMPATIBILITY SameMajorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/${package}-config.cmake ${PROJECT_BINARY_DIR}/${package}-config-version.cmake
          DESTINATION ${prefix}/cmake)
endfunction()

tenon_install_stand_in(dnnl 2.6.3 DNNL::dnnl tenon::dnnl ${replacement_dir})
tenon_install_stand_in(miopen 3.5.1 MIOpen tenon::miopen ${replacement_dir})
# Its prefix is one that a search for hip under lib/tenon does not look into.
tenon_install_stand_in(hip 6.0 hip::host tenon::hip ${replacement_dir}/host-hip)

# Relative to the file itself, so that the prefix can be chosen at install time.
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
