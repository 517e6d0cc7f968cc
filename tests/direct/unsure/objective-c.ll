; Writers: 14 19 22
; A plain call that LLVM's reader turns into the call of an intrinsic.

declare void @clang.arc.use(...)

define void @f(i8* %object) {
  call void (...) @clang.arc.use(i8* %object)
  ret void
}
