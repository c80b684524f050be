// RUN: weft-opt %s --weft-expand-elements --weft-fuse --weft-schedule --convert-element-to-kernel | FileCheck %s

#h = #weft.dim<"h" from 1 to 2160 typical 1080>
#w = #weft.dim<"w" from 3 to 3840 typical 1920>
!grey = tensor<?x?xui8, #weft.shape<#h, #w>>
!half = tensor<?x?xui8, #weft.shape<#h, #w floordiv 2>>
!rgba = tensor<?x?x4xui8, #weft.shape<#h, #w, 4>>
!line = tensor<?xui8, #weft.shape<#w>>

// CHECK-LABEL: func.func @rows
// CHECK: weft.dispatch @
// CHECK-SAME: or [{groups = #weft.shape<{{.*}}>, kernel = @{{.*}}, unless = #weft.shape<#w - (#w floordiv 4) * 4>}]
func.func @rows(%x: !grey) -> !grey {
  %0 = weft.add %x, %x : !grey, !grey -> !grey
  return %0 : !grey
}

// CHECK-LABEL: func.func @halves
// CHECK: unless = #weft.shape<#w - (#w floordiv 8) * 8>
func.func @halves(%x: !grey) -> !half {
  %0 = weft.slice %x start [0, 0] size [#h, #w floordiv 2] step [1, 2] : !grey -> !half
  return %0 : !half
}

// Pixels that are words, and a single row, start on a word at any size.
// CHECK-LABEL: func.func @aligned
// CHECK-NOT: unless
// CHECK: return
func.func @aligned(%x: !rgba, %y: !line) -> (!rgba, !line) {
  %0 = weft.add %x, %x : !rgba, !rgba -> !rgba
  %1 = weft.add %y, %y : !line, !line -> !line
  return %0, %1 : !rgba, !line
}

// CHECK-NOT: func.func
