; Writers: 14 19 22
; Blocks whose order in the file is not the order in which they run.

declare i32 @take(i32, ...)

define i32 @dominator_last(i32 %x, i32* %p) {
  br label %define
use:
  %a = add i32 %n, %n
  %b = icmp ult i32 %n, %a
  %c = select i1 %flag, i32 %n, i32 %n
  %d = zext i32 %n to i64
  %e = getelementptr i32, i32* %address, i32 %n
  %f = load i32, i32* %address
  store i32 %n, i32* %address
  store atomic i32 %n, i32* %address release, align 4
  %g = cmpxchg i32* %address, i32 %n, i32 %n monotonic monotonic
  %h = atomicrmw add i32* %address, i32 %n monotonic
  %i = call i32 (i32, ...) %callee(i32 %n, float %real, i32* %address) [ "tag"(i32 %n) ]
  %j = fneg float %real
  %k = freeze float %real
  %l = insertelement <2 x i32> %vector, i32 %n, i32 %n
  %m = extractelement <2 x i32> %vector, i32 %n
  %o = shufflevector <2 x i32> %vector, <2 x i32> %vector, <1 x i32> <i32 3>
  %q = insertvalue { i32, i1 } %pair, i32 %n, 0
  %r = extractvalue { i32, i1 } %pair, 1
  %s = alloca i8, i32 %n
  %t = va_arg i32* %address, i8
  br i1 %flag, label %choose, label %leave
choose:
  switch i32 %n, label %leave [ i32 1, label %use
                                i32 2, label %leave ]
leave:
  %joined = phi i32 [ %n, %use ], [ %a, %choose ], [ %a, %choose ]
  ret i32 %n
define:
  %n = add i32 %x, 1
  %flag = icmp eq i32 %n, 0
  %real = sitofp i32 %n to float
  %address = getelementptr i32, i32* %p, i32 1
  %callee = select i1 %flag, i32 (i32, ...)* @take, i32 (i32, ...)* null
  %vector = insertelement <2 x i32> undef, i32 %n, i32 0
  %pair = insertvalue { i32, i1 } undef, i32 %n, 0
  br label %use
}

define i32 @unreachable_blocks(i32 %x) {
  br label %leave
itself:
  %a = add i32 %a, 1
  %b = getelementptr i8, i8* %b, i32 %c
  %c = call i32 @unreachable_blocks(i32 %c)
  %d = select i1 %d, i1 %d, i1 %d
  br i1 %d, label %itself, label %leave
orphan:
  %e = add i32 %f, %late
  %f = add i32 %e, %a
  unreachable
leave:
  %joined = phi i32 [ %x, %0 ], [ %f, %itself ]
  %late = add i32 %joined, 1
  ret i32 %late
}

define float @phis(i128 %wide) {
entry:
  br label %loop
loop:
  %a = phi fast float [ 0.0, %entry ], [ %b, %loop ], [ %b, %loop ]
  %b = phi float [ %a, %loop ], [ 1.0, %entry ], [ %a, %loop ]
  %self = phi i8 [ %self, %loop ], [ %self, %loop ], [ undef, %entry ]
  switch i128 %wide, label %loop [ i128 18446744073709551616, label %loop
                                   i128 0, label %same ]
same:
  br i1 true, label %empty, label %empty
empty:
  switch i8 %self, label %leave []
leave:
  ret float %a
}
