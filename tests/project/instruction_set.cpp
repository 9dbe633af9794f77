// Prints the instruction set that Tenon chose, or why it chose none.

#include <cstdio>

#include "tenon/error.hpp"
#include "tenon/runtime.hpp"

int main() {
  try {
    std::puts(tenon::instruction_set());
  } catch (const tenon::Error& error) {
    std::puts(error.what());
  }
}
