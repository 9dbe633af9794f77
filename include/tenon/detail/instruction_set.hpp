#pragma once

#include "tenon/export.hpp"

namespace tenon::detail {

/// Lets a front door cap the instruction set, as `TENON_ISA` does; both caps hold. `cap` is called when the set is
/// chosen, and gives a name. One that this architecture lacks caps nothing. False if the set is already chosen.
TENON_API bool cap_instruction_set(const char* (*cap)());

}  // namespace tenon::detail
