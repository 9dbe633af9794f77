#pragma once

/* Streams are HIP's, as in every current build of MIOpen. */
#define MIOPEN_BACKEND_HIP 1
#define MIOPEN_BACKEND_OPENCL 0
