; Writers: 14 19 22
; Outside unreachable blocks, only a phi may be its own operand.
; Error: Only PHI nodes may reference their own value

define i32 @f() {
  %a = add i32 %a, 1
  ret i32 %a
}
