#include "tenon/runtime.hpp"

const char* tenon::version() { return TENON_VERSION; }
