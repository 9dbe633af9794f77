# A plain oneDNN program, built once against each major version's own headers. Tenon runs the binary built for 2.6.
cmake_minimum_required(VERSION 3.25)
project(tenon_bench_client CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_path(DNNL_INCLUDE_DIR dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(client ${sources})
# g++ 12 sees a bad free that is not there, inside oneDNN 3's header.
target_compile_options(client PRIVATE -O2 -fopenmp -ffp-contract=fast -Wall -Wextra -Wno-free-nonheap-object)
target_include_directories(client SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(client PRIVATE ${DNNL_LIBRARY})
# A peer may bring a newer C++ runtime of its own, which the loader finds beside it.
target_link_options(client PRIVATE -fopenmp LINKER:--allow-shlib-undefined)
