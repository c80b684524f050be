weft_tablegen(WeftDialectGen Dialect/Dialect.td
  Dialect/Dialect.h.inc -gen-dialect-decls
  Dialect/Dialect.cpp.inc -gen-dialect-defs)
weft_tablegen(WeftEnumsGen Dialect/Enums.td
  Dialect/Enums.h.inc -gen-enum-decls
  Dialect/Enums.cpp.inc -gen-enum-defs
  Dialect/EnumAttrs.h.inc -gen-attrdef-decls)
weft_tablegen(WeftSchedulesGen Dialect/Schedules.td
  Dialect/Schedules.h.inc -gen-attrdef-decls)
weft_tablegen(WeftAttributesGen Dialect/Attributes.td
  Dialect/Attributes.cpp.inc -gen-attrdef-defs)
weft_tablegen(WeftElementInterfaceGen Dialect/ElementInterface.td
  Dialect/ElementInterface.h.inc -gen-op-interface-decls
  Dialect/ElementInterface.cpp.inc -gen-op-interface-defs)
weft_tablegen(WeftKernelOpsGen Dialect/KernelOps.td
  Dialect/KernelEnums.h.inc -gen-enum-decls
  Dialect/KernelEnums.cpp.inc -gen-enum-defs
  Dialect/KernelOps.h.inc -gen-op-decls
  Dialect/KernelOps.cpp.inc -gen-op-defs)
weft_tablegen(WeftOperatorsGen Dialect/Operators.td
  Dialect/Operators.h.inc -gen-op-decls
  Dialect/Operators.cpp.inc -gen-op-defs)

weft_add_library(WeftDialect
  SOURCES
    Attributes.cpp
    Dialect.cpp
    Elements/Color.cpp
    Elements/Convolution.cpp
    Elements/ElementBuilder.cpp
    Elements/Elementwise.cpp
    Elements/Filter.cpp
    Elements/FixedPoint.cpp
    Elements/Gradient.cpp
    Elements/IntegerProduct.cpp
    Elements/Logic.cpp
    Elements/Math.cpp
    Elements/Pixel.cpp
    Elements/Quantized.cpp
    Elements/Rank.cpp
    Elements/Reduction.cpp
    Elements/Remainder.cpp
    Elements/Resize.cpp
    Elements/Sampling.cpp
    Elements/Scalar.cpp
    Elements/Scatter.cpp
    Elements/Selection.cpp
    Elements/Shape.cpp
    Elements/Sort.cpp
    Elements/Stages.cpp
    Elements/Statistics.cpp
    Elements/Warp.cpp
    Elements/Window.cpp
    KernelOps.cpp
    Layouts.cpp
    Operators/Canonicalize.cpp
    Operators/Color.cpp
    Operators/Convolution.cpp
    Operators/Elementwise.cpp
    Operators/Generated.cpp
    Operators/Geometry.cpp
    Operators/Pixel.cpp
    Operators/Quantized.cpp
    Operators/Reduction.cpp
    Operators/Rules.cpp
    Operators/Sampling.cpp
    Operators/Selection.cpp
    Operators/Shape.cpp
    Operators/Stencil.cpp
    Operators/Window.cpp
  LINK WeftSupport MLIRArithDialect MLIRFuncDialect MLIRMathDialect
  DEPENDS WeftAttributesGen WeftDialectGen WeftElementInterfaceGen WeftEnumsGen
          WeftKernelOpsGen WeftOperatorsGen WeftSchedulesGen)
# Optimizing the generated parsers and printers takes long, and gains nothing.
set_source_files_properties(Operators/Generated.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
