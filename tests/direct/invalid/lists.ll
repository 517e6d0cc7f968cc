; Writers: 22
; LLVM's own lists, which nothing may refer to.

; Case: loaded
; Error: invalid uses of intrinsic global variable
@kept = global i32 0
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"

define ptr @f() {
  %first = load ptr, ptr @llvm.used
  ret ptr %first
}

; Case: in-an-initializer
; Error: invalid uses of intrinsic global variable
@kept = global i32 0
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@holder = global { ptr, i32 } { ptr @llvm.used, i32 1 }
