#ifndef WEFT_DIALECT_WEFT_OPERATORS_TD
#define WEFT_DIALECT_WEFT_OPERATORS_TD

include "weft/Dialect/Weft/Operators/Convolution.td"
include "weft/Dialect/Weft/Operators/Elementwise.td"
include "weft/Dialect/Weft/Operators/Functions.td"
include "weft/Dialect/Weft/Operators/Geometry.td"
include "weft/Dialect/Weft/Operators/Logic.td"
include "weft/Dialect/Weft/Operators/Pixel.td"
include "weft/Dialect/Weft/Operators/Quantized.td"
include "weft/Dialect/Weft/Operators/Reduction.td"
include "weft/Dialect/Weft/Operators/Sampling.td"
include "weft/Dialect/Weft/Operators/Selection.td"
include "weft/Dialect/Weft/Operators/Shape.td"
include "weft/Dialect/Weft/Operators/Statistics.td"
include "weft/Dialect/Weft/Operators/Stencil.td"
include "weft/Dialect/Weft/Operators/Window.td"

#endif // WEFT_DIALECT_WEFT_OPERATORS_TD
