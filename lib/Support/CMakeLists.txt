weft_add_library(WeftSupport
  SOURCES
    Blobs.cpp
    Constants.cpp
    Extent.cpp Index.cpp PrintExtent.cpp
    Nesting.cpp
  LINK MLIRIR)
