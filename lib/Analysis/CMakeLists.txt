weft_add_library(WeftAnalysis
  SOURCES
    Access.cpp
    Attention.cpp
    Contraction.cpp
    Histogram.cpp
    Sliding.cpp
    Staging.cpp
  LINK WeftDialect WeftTarget)
