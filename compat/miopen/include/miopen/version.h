#pragma once

/* The release of MIOpen whose interface these headers follow. */
#define MIOPEN_VERSION_MAJOR 3
#define MIOPEN_VERSION_MINOR 5
#define MIOPEN_VERSION_PATCH 1
#define MIOPEN_VERSION_TWEAK 0
