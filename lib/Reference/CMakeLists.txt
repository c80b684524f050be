weft_add_library(WeftReference
  SOURCES
    Activations.cpp
    Arithmetic.cpp
    Images.cpp
    Interpreter.cpp
    Reductions.cpp
    Tensor.cpp
    Views.cpp
    Windows.cpp
  LINK WeftDialect)
# A fused multiply-add would skip a rounding that operators specify.
target_compile_options(WeftReference PRIVATE -ffp-contract=off)
