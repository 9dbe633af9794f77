/* The level of oneDNN's API that Tenon offers. */
#pragma once

#define DNNL_VERSION_MAJOR 2
#define DNNL_VERSION_MINOR 6
#define DNNL_VERSION_PATCH 3
#define DNNL_VERSION_HASH "tenon"
