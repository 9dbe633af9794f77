add_executable(cli_client client.cpp)
target_link_libraries(cli_client PRIVATE tenon::dnnl)

add_test(NAME cli.switches COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/switches_test.py $<TARGET_FILE:cli_client>)
add_test(NAME cli.bench COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/bench_test.py)
if(TARGET tenon_command)
  add_test(NAME cli.command COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py $<TARGET_FILE:tenon_command>
                                    $<TARGET_FILE:cli_client>)
endif()
