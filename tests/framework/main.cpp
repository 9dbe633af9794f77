#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tenon/runtime.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const char* wanted = std::getenv("TENON_ISA");
  if (wanted != nullptr && std::string_view(wanted) != tenon::instruction_set()) {
    std::printf("Skipped: this CPU lacks %s.\n", wanted);
    return 77;
  }
  return RUN_ALL_TESTS();
}
