; Writers: 14 14-opaque 19 22
; Metadata as an operand, and constants that only metadata mentions.

declare i64 @llvm.read_register.i64(metadata)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare i1 @llvm.type.test(i8*, metadata)
declare void @llvm.julia.of.no.version(metadata, i32)

define internal void @plainly() {
  ret void
}

define double @operands(double %x, i8* %p) strictfp !attached !4 {
  %1 = call i64 @llvm.read_register.i64(metadata !0) strictfp
  %2 = call double @llvm.experimental.constrained.fadd.f64(double %x, double 1.0,
      metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.experimental.noalias.scope.decl(metadata !1) strictfp
  %3 = call i1 @llvm.type.test(i8* %p, metadata !"name") strictfp
  call void @llvm.julia.of.no.version(metadata double %2, i32 1) strictfp
  call void @llvm.julia.of.no.version(metadata i64 7, i32 1) strictfp
  ret double %2, !attached !{ [1 x i8] [i8 1] }
}

!named = !{!5}

!0 = !{!"rsp"}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
!4 = !{void ()* @plainly}
!5 = !{void ()* @plainly, i8* bitcast (void ()* @plainly to i8*)}
