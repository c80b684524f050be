#ifndef WEFT_DIALECT_OPERATORS_TD
#define WEFT_DIALECT_OPERATORS_TD

include "weft/Dialect/Operators/Convolution.td"
include "weft/Dialect/Operators/Elementwise.td"
include "weft/Dialect/Operators/Functions.td"
include "weft/Dialect/Operators/Geometry.td"
include "weft/Dialect/Operators/Logic.td"
include "weft/Dialect/Operators/Pixel.td"
include "weft/Dialect/Operators/Quantized.td"
include "weft/Dialect/Operators/Reduction.td"
include "weft/Dialect/Operators/Sampling.td"
include "weft/Dialect/Operators/Selection.td"
include "weft/Dialect/Operators/Shape.td"
include "weft/Dialect/Operators/Statistics.td"
include "weft/Dialect/Operators/Stencil.td"
include "weft/Dialect/Operators/Window.td"

#endif // WEFT_DIALECT_OPERATORS_TD
