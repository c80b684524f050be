weft_tablegen(WeftDialectGen Dialect/Weft/Dialect.td
  Dialect/Weft/Dialect.h.inc -gen-dialect-decls
  Dialect/Weft/Dialect.cpp.inc -gen-dialect-defs)
weft_tablegen(WeftEnumsGen Dialect/Weft/Enums.td
  Dialect/Weft/Enums.h.inc -gen-enum-decls
  Dialect/Weft/Enums.cpp.inc -gen-enum-defs
  Dialect/Weft/EnumAttrs.h.inc -gen-attrdef-decls)
weft_tablegen(WeftShapesGen Dialect/Weft/Shapes.td
  Dialect/Weft/Shapes.h.inc -gen-attrdef-decls)
weft_tablegen(WeftKindsGen Dialect/Element/Kinds.td
  Dialect/Element/Kinds.h.inc -gen-attrdef-decls)
weft_tablegen(WeftSchedulesGen Dialect/Element/Schedules.td
  Dialect/Element/Schedules.h.inc -gen-attrdef-decls)
weft_tablegen(WeftAttributesGen Dialect/Weft/Attributes.td
  Dialect/Weft/Attributes.cpp.inc -gen-attrdef-defs)
weft_tablegen(WeftElementInterfaceGen Dialect/ElementInterface.td
  Dialect/ElementInterface.h.inc -gen-op-interface-decls
  Dialect/ElementInterface.cpp.inc -gen-op-interface-defs)
weft_tablegen(WeftGraphInterfacesGen Dialect/GraphInterfaces.td
  Dialect/GraphInterfaces.h.inc -gen-op-interface-decls
  Dialect/GraphInterfaces.cpp.inc -gen-op-interface-defs)
weft_tablegen(WeftElementOpsGen Dialect/Element/Ops.td
  Dialect/Element/Enums.h.inc -gen-enum-decls
  Dialect/Element/Enums.cpp.inc -gen-enum-defs
  Dialect/Element/Ops.h.inc -gen-op-decls
  Dialect/Element/Ops.cpp.inc -gen-op-defs)
weft_tablegen(WeftOperatorsGen Dialect/Weft/Operators.td
  Dialect/Weft/Operators.h.inc -gen-op-decls
  Dialect/Weft/Operators.cpp.inc -gen-op-defs)
weft_tablegen(WeftControlGen Dialect/Weft/Control.td
  Dialect/Weft/Control.h.inc -gen-op-decls
  Dialect/Weft/Control.cpp.inc -gen-op-defs)
weft_tablegen(WeftProgramOpsGen Dialect/Program/Ops.td
  Dialect/Program/Ops.h.inc -gen-op-decls
  Dialect/Program/Ops.cpp.inc -gen-op-defs)

weft_add_library(WeftDialect
  SOURCES
    Element/ElementBuilder.cpp
    Element/Kinds.cpp
    Element/Notes.cpp
    Element/Ops.cpp
    Element/Scalar.cpp
    Element/Schedules.cpp
    Element/Stages.cpp
    GraphInterfaces.cpp
    Program/Ops.cpp
    Program/Status.cpp
    Weft/Attributes.cpp
    Weft/Contractions.cpp
    Weft/Control.cpp
    Weft/Counts.cpp
    Weft/Dialect.cpp
    Weft/Dims.cpp
    Weft/Elements/Color.cpp
    Weft/Elements/Convolution.cpp
    Weft/Elements/Elementwise.cpp
    Weft/Elements/Filter.cpp
    Weft/Elements/FixedPoint.cpp
    Weft/Elements/Gradient.cpp
    Weft/Elements/IntegerProduct.cpp
    Weft/Elements/Logic.cpp
    Weft/Elements/Math.cpp
    Weft/Elements/Pixel.cpp
    Weft/Elements/Quantized.cpp
    Weft/Elements/Rank.cpp
    Weft/Elements/Reduction.cpp
    Weft/Elements/Remainder.cpp
    Weft/Elements/Resize.cpp
    Weft/Elements/Sampling.cpp
    Weft/Elements/Scatter.cpp
    Weft/Elements/Selection.cpp
    Weft/Elements/Shape.cpp
    Weft/Elements/Sort.cpp
    Weft/Elements/Statistics.cpp
    Weft/Elements/Warp.cpp
    Weft/Elements/Window.cpp
    Weft/Interfaces/Layout.cpp
    Weft/Interfaces/Precision.cpp
    Weft/Interfaces/Range.cpp
    Weft/Interfaces/ValidRegion.cpp
    Weft/Layouts.cpp
    Weft/ShapeSyntax.cpp
    Weft/Shapes.cpp
    Weft/Operators/Canonicalize.cpp
    Weft/Operators/Color.cpp
    Weft/Operators/Convolution.cpp
    Weft/Operators/Elementwise.cpp
    Weft/Operators/Generated.cpp
    Weft/Operators/Geometry.cpp
    Weft/Operators/Pixel.cpp
    Weft/Operators/Quantized.cpp
    Weft/Operators/Reduction.cpp
    Weft/Operators/Rules.cpp
    Weft/Operators/Sampling.cpp
    Weft/Operators/Selection.cpp
    Weft/Operators/Shape.cpp
    Weft/Operators/Stencil.cpp
    Weft/Operators/Window.cpp
  LINK WeftSupport MLIRArithDialect MLIRDialectUtils MLIRFuncDialect MLIRMathDialect
  DEPENDS WeftAttributesGen WeftDialectGen WeftElementInterfaceGen WeftEnumsGen
          WeftElementOpsGen WeftProgramOpsGen WeftKindsGen WeftOperatorsGen WeftSchedulesGen
          WeftGraphInterfacesGen WeftShapesGen WeftControlGen)
# Optimizing the generated parsers and printers takes long, and gains nothing.
set_source_files_properties(Weft/Operators/Generated.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
