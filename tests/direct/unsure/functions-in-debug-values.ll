; Writers: 14 14-opaque 19 22
; Constants that name a function, and that only debug info uses.

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

define internal void @mentioned() {
  ret void
}

define i32 @f(i32 %x) !dbg !3 {
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata i32 %x, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata i32 %late, metadata !4, metadata !DIExpression()), !dbg !5
  %sum = add i32 %x, 1, !dbg !5
  %late = add i32 %sum, 1, !dbg !5
  br label %next
next:
  call void @llvm.dbg.label(metadata !DILabel(scope: !3, name: "l", file: !1, line: 1)), !dbg !5
  call void @llvm.dbg.value(metadata void ()* @mentioned, metadata !4,
                            metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata i64 ptrtoint (void ()* @mentioned to i64), metadata !4,
                            metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(
      metadata !DIArgList(i32 %sum, i32 ptrtoint (void ()* @mentioned to i32)), metadata !4,
      metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus)), !dbg !5
  call void @llvm.dbg.value(metadata !{}, metadata !4, metadata !DIExpression()), !dbg !5
  ret i32 %late, !dbg !5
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
