# What every C front door shares. Each links its own copy.
add_library(tenon_compat_common OBJECT last_error.cpp)
target_include_directories(tenon_compat_common PUBLIC ..)
target_link_libraries(tenon_compat_common PUBLIC tenon)

# Adds `target`, built from the remaining arguments, as lib/tenon/lib<name>.so.<soversion>.
function(tenon_add_replacement target name soversion)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE tenon_compat_common)
  target_compile_options(${target} PRIVATE ${tenon_short_copies})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tenon/compat>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${soversion} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenon
    INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)
  tenon_export_only(${target} exports.map)
endfunction()
