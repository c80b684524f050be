weft_add_library(WeftSupport
  SOURCES
    Blobs.cpp
    Constants.cpp
    Index.cpp
    Nesting.cpp
  LINK MLIRIR)
