; Writers: 14 14-opaque
; Constant expressions whose instructions the direct reader does not work out.

@weak = extern_weak global i8

; Case: negate
define double @f() {
  ret double fneg (double sitofp (i64 ptrtoint (double ()* @f to i64) to double))
}

; Case: inside-aggregate
define { i64, i8 } @f() {
  ret { i64, i8 } { i64 and (i64 ptrtoint (i8* @weak to i64), i64 -4096), i8 1 }
}

; Case: twice-on-one-edge
define i1 @f(i1 %which) {
entry:
  br i1 %which, label %join, label %join
join:
  %a = phi i1 [ icmp eq (i8* @weak, i8* null), %entry ], [ icmp eq (i8* @weak, i8* null), %entry ]
  ret i1 %a
}
