; References that llvm-extract drops, and ones that it keeps.
@table = global [3 x ptr] [ptr @recursive, ptr @recursive, ptr @in_constants]
@shared_constant = global i64 ptrtoint (ptr @in_constants to i64)
@llvm.used = appending global [1 x ptr] [ptr @hidden], section "llvm.metadata"
@other_name = alias i32 (i32), ptr @recursive
@chosen = ifunc void (), ptr @resolver

define internal i32 @recursive(i32 %x) {
  %a = call i32 @recursive(i32 %x)
  %b = call i32 @other_name(i32 %a)
  %c = call i64 @recursive(ptr @recursive)
  call void @hidden()
  call void @inline_only()
  ret i32 %b
}

define private void @hidden() {
  call void @chosen()
  store ptr getelementptr (i8, ptr @in_constants, i64 9), ptr @table
  ret void
}

define linkonce_odr void @inline_only() {
  %a = call i32 @recursive(i32 0)
  ret void
}

define weak void @in_constants(ptr %p) {
  store i64 ptrtoint (ptr @in_constants to i64), ptr %p
  store i64 add (i64 ptrtoint (ptr @in_constants to i64), i64 1), ptr %p
  store { ptr, ptr } { ptr @in_constants, ptr @in_constants }, ptr %p
  store ptr @table, ptr %p
  ret void
}

define internal ptr @resolver() {
  ret ptr @hidden
}

define i32 @own_personality(...) prefix ptr @own_personality personality ptr @own_personality {
  ret i32 0
}

define void @borrowed_personality() personality ptr @own_personality {
  ret void
}
