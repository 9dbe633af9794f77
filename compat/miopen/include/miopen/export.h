#pragma once

/* Marks what libMIOpen.so.1 exports. */
#define MIOPEN_EXPORT __attribute__((visibility("default")))
