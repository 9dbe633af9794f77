/* Compiled as strict C99, and through header.cpp as strict C++11. */

#include <miopen/miopen.h>
#include <miopen/version.h>

miopenStatus_t set_stream(struct miopenHandle* handle, hipStream_t stream) { return miopenSetStream(handle, stream); }
