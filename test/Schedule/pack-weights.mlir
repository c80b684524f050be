// RUN: weft-opt %s --weft-pack-weights | FileCheck %s

// Threads side by side take columns, so the weights are transposed, and each
// row is padded to whole vectors.
func.func @columns_innermost_example(%x: tensor<4x2xf16>) -> tensor<4x3xf16> {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf16>
  %y = weft.kernel is #weft.contraction<batch = [], m = [0], n = [1]>
      schedule #weft.thread_tiles<threads = 64, tile = [1, 4]>(%x, %w)
      : (tensor<4x2xf16>, tensor<3x2xf16>) -> tensor<4x3xf16> {
  ^bb0(%a: tensor<4x2xf16>, %b: tensor<3x2xf16>):
    %product = weft.compute at affine_map<(d0, d1) -> (d0, d1)> : tensor<4x3xf16> {
    ^bb0(%row: index, %column: index):
      %zero = arith.constant 0.0 : f32
      %sum = weft.reduction [2] from %zero : f32 {
      ^bb0(%k: index):
        %left = weft.read %a[%row, %k] : tensor<4x2xf16>
        %right = weft.read %b[%column, %k] : tensor<3x2xf16>
        %term = arith.mulf %left, %right : f32
        weft.yield %term : f32
      } with {
      ^bb0(%p: f32, %q: f32):
        %r = arith.addf %p, %q : f32
        weft.yield %r : f32
      }
      weft.yield %sum : f32
    }
    weft.yield %product : tensor<4x3xf16>
  }
  return %y : tensor<4x3xf16>
}
// CHECK-NOT: dense<
// CHECK: weft.constant dense_resource<weights> : tensor<1x1x2x8x1xf16>
// CHECK: weft.read %{{.*}}[0, 0, %k0, %i1, 0]
// CHECK: weights: "0x02000000003C0042004500000000000000000000004000440046000000000000{{0+}}"
