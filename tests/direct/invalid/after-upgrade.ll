; Writers: 14
; Valid as written, but LLVM 22's reader takes away the result of llvm.coro.end and leaves its use.
; Error: Branch condition is not 'i1' type

declare i1 @llvm.coro.end(i8*, i1)

define void @f(i8* %frame) {
  %1 = call i1 @llvm.coro.end(i8* %frame, i1 true)
  br i1 %1, label %leave, label %leave
leave:
  ret void
}
