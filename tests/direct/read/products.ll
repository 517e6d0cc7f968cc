; Writers: 14 19
; Multiplication, which was a constant expression until after LLVM 19.

define i64 @f() {
  ret i64 mul (i64 ptrtoint (i64 ()* @f to i64), i64 3)
}
