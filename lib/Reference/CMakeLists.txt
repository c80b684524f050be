weft_add_library(WeftReference
  SOURCES
    Activations.cpp
    Arithmetic.cpp
    Control.cpp
    Convolutions.cpp
    Geometry.cpp
    Interpreter.cpp
    Pixels.cpp
    Quantized.cpp
    Reductions.cpp
    Sampling.cpp
    Selection.cpp
    Specialization.cpp
    Statistics.cpp
    Stencils.cpp
    Tensor.cpp
    Views.cpp
    Windows.cpp
  LINK WeftDialect)
# A fused multiply-add would skip a rounding that operators specify.
target_compile_options(WeftReference PRIVATE -ffp-contract=off)
