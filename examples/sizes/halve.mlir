// Keeps every second pixel of every second row, in an image of any size up to 4K.
#h = #weft.dim<"h" from 1 to 2160>
#w = #weft.dim<"w" from 1 to 3840>
!image = tensor<?x?xui8, #weft.shape<#h, #w>>
!half = tensor<?x?xui8, #weft.shape<#h ceildiv 2, #w ceildiv 2>>

func.func @main(%image: !image {weft.name = "image"}) -> !half {
  %half = weft.slice %image start [0, 0] size [#h ceildiv 2, #w ceildiv 2] step [2, 2] : !image -> !half
  return %half : !half
}
