#pragma once

#include <string>

namespace tenon::onednn {

/// The environment variable ONEDNN_`name`, or else DNNL_`name`, in upper case. Empty if neither is set.
std::string setting(const char* name);

/// The same as a number, or `otherwise` if it is not set. As in oneDNN, what is no number counts as 0.
int number_setting(const char* name, int otherwise = 0);

}  // namespace tenon::onednn
