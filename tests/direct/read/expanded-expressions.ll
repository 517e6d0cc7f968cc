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

; Case: shared-part
define i64 @f() {
  ret i64 add (i64 udiv (i64 ptrtoint (i64 ()* @f to i64), i64 3),
               i64 shl (i64 udiv (i64 ptrtoint (i64 ()* @f to i64), i64 3), i64 1))
}

; Case: several-edges
define i64 @f(i1 %which, i64* %p) {
entry:
  store i64 0, i64* %p
  store i64 1, i64* %p
  store i64 2, i64* %p
  store i64 3, i64* %p
  store i64 4, i64* %p
  store i64 5, i64* %p
  store i64 6, i64* %p
  store i64 7, i64* %p
  store i64 8, i64* %p
  store i64 9, i64* %p
  store i64 10, i64* %p
  br i1 %which, label %loop, label %leave
loop:
  %a = phi i64 [ udiv (i64 ptrtoint (i8* @weak to i64), i64 3), %entry ], [ %a, %loop ]
  %b = phi i1 [ icmp eq (i8* @weak, i8* null), %entry ], [ icmp ne (i8* @weak, i8* null), %loop ]
  br i1 %b, label %loop, label %leave
leave:
  %c = phi i64 [ %a, %loop ], [ and (i64 ptrtoint (i8* @weak to i64), i64 -8), %entry ]
  ret i64 %c
}
