# The stand-in for HIP's host calls. Its headers have a folder of their own, which only this target puts on the path.
add_library(tenon_hip SHARED device.cpp memory.cpp status.cpp)
add_library(tenon::hip ALIAS tenon_hip)
target_link_libraries(tenon_hip PRIVATE tenon)
target_compile_definitions(tenon_hip INTERFACE TENON_HOST_HIP)
target_include_directories(tenon_hip PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tenon/host-hip>)
set_target_properties(tenon_hip PROPERTIES
  SOVERSION 1 EXPORT_NAME hip LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenon
  INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)
tenon_export_only(tenon_hip exports.map)
