# The package `tenon`. The build tree gets a copy that can be imported, with python/ there on PYTHONPATH.

if(TENON_PYTHON)
  set(Python_EXECUTABLE ${TENON_PYTHON})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tenon)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(tenon_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(tenon_python PRIVATE tenon)
# These come first, since Debian puts the headers of its own NumPy among Python's.
target_include_directories(tenon_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_options(tenon_python PRIVATE -O2 ${tenon_short_copies})
# As one unit, its headers are parsed and its templates made only once.
set_target_properties(tenon_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# nanobind's own sources are not ours to lint.
target_compile_options(nanobind-static PRIVATE -w -O2)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tenon tenon/*.py* tenon/py.typed)
foreach(entry IN LISTS entries ITEMS torch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tenon/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# What a wheel holds besides the Python sources. It cannot hold links, so the engine goes in under its soname.
set(in_wheel DESTINATION tenon COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS tenon_python LIBRARY ${in_wheel})
install(PROGRAMS $<TARGET_FILE:tenon> RENAME $<TARGET_SONAME_FILE_NAME:tenon> ${in_wheel})
if(TARGET tenon_cuda)
  add_dependencies(tenon_python tenon_cuda)
  install(TARGETS tenon_cuda LIBRARY ${in_wheel} NAMELINK_SKIP)
endif()
