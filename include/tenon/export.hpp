#pragma once

/// Marks what libtenon.so exports.
#define TENON_API __attribute__((visibility("default")))
