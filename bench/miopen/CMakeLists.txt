add_executable(miopen_calls calls.cpp)
target_link_libraries(miopen_calls PRIVATE tenon::tenon tenon::miopen)
