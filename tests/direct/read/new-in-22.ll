; Writers: 22
; What only LLVM 22 writes.

@symbol = external global i8
@address = global i64 ptrtoaddr (ptr @f to i64)
@signed = global ptr ptrauth (ptr @f, i32 0, i64 1, ptr @signed, ptr @symbol)

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i64 @f(ptr %p, float %x) !dbg !3 {
    #dbg_declare_value(ptr %p, !4, !DIExpression(), !5)
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %a = ptrtoaddr ptr %p to i64
  %b = icmp samesign ult i64 %a, ptrtoaddr (ptr @f to i64)
  %c = fpext nnan float %x to double
  %d = atomicrmw usub_sat ptr %p, i32 1 monotonic
  %e = atomicrmw fmaximum ptr %p, float %x monotonic
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr poison)
  ret i64 %a
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !0,
                            spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
