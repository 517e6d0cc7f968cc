; Writers: 14 14-opaque 19 22
; Constant expressions on vectors that cannot be folded.

declare void @take(...)

define void @f() {
  call void (...) @take(i32 extractelement (
      <2 x i32> <i32 1, i32 2>, i64 ptrtoint (void ()* @f to i64)))
  call void (...) @take(<2 x void ()*> insertelement (
      <2 x void ()*> zeroinitializer, void ()* @f, i64 ptrtoint (void ()* @f to i64)))
  call void (...) @take(<2 x i32> bitcast (i64 ptrtoint (void ()* @f to i64) to <2 x i32>))
  call void (...) @take(<vscale x 2 x void ()*> shufflevector (
      <vscale x 2 x void ()*> insertelement (<vscale x 2 x void ()*> poison, void ()* @f, i32 0),
      <vscale x 2 x void ()*> poison, <vscale x 2 x i32> zeroinitializer))
  call void (...) @take(<vscale x 4 x void ()*> shufflevector (
      <vscale x 2 x void ()*> insertelement (<vscale x 2 x void ()*> poison, void ()* @f, i32 0),
      <vscale x 2 x void ()*> poison, <vscale x 4 x i32> zeroinitializer))
  ret void
}
