# Sanitizers add symbols and initialisers of their own.
if(TENON_SANITIZE)
  return()
endif()

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh)
foreach(target IN LISTS cpu_targets)
  add_test(NAME symbols.${target} COMMAND ${check} target ${target} $<TARGET_OBJECTS:tenon_${target}> COMMAND_EXPAND_LISTS)
endforeach()
add_test(NAME symbols.tenon COMMAND ${check} exports "^(tenon::|(typeinfo|typeinfo name|vtable) for tenon::Error)" $<TARGET_FILE:tenon>)
add_test(NAME symbols.dnnl COMMAND ${check} exports "^(dnnl_|tenon_last_error)" $<TARGET_FILE:tenon_dnnl>)
add_test(NAME symbols.miopen COMMAND ${check} exports "^(miopen|tenon_last_error)" $<TARGET_FILE:tenon_miopen>)

if(TARGET tenon-demo)
  add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_demo.sh $<TARGET_FILE:tenon-demo> ${PROJECT_SOURCE_DIR})
endif()
