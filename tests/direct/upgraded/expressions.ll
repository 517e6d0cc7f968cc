; Writers: 14 14-opaque
; Constant expressions that no longer exist, and become instructions.

@weak = extern_weak global i8

; Case: compare
define i1 @f() {
  ret i1 icmp eq (i8* @weak, i8* null)
}

; Case: select
define void ()* @f() {
  ret void ()* select (i1 icmp eq (i8* @weak, i8* null), void ()* @g, void ()* null)
}

define void @g() {
  ret void
}

; Case: negate
define double @f() {
  ret double fneg (double sitofp (i64 ptrtoint (double ()* @f to i64) to double))
}

; Case: extend-twice
define i128 @f() {
  %1 = add i128 zext (i64 ptrtoint (i8* @weak to i64) to i128),
                zext (i64 ptrtoint (i8* @weak to i64) to i128)
  ret i128 %1
}

; Case: divide-in-phi
define i64 @f(i1 %which) {
entry:
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %joined = phi i64 [ udiv (i64 ptrtoint (i8* @weak to i64), i64 3), %entry ], [ 0, %other ]
  ret i64 %joined
}

; Case: inside-aggregate
define { i64, i8 } @f() {
  ret { i64, i8 } { i64 and (i64 ptrtoint (i8* @weak to i64), i64 -4096), i8 1 }
}
