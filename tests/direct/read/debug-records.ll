; Writers: 19 22
; Assignment tracking, and constants that only debug records mention.

define internal void @mentioned() {
  ret void
}

define void @f(i32 %x) !dbg !3 {
  %slot = alloca i32, !DIAssignID !6
    #dbg_assign(i32 poison, !4, !DIExpression(), !6, ptr %slot, !DIExpression(), !5)
    #dbg_assign(i64 7, !4, !DIExpression(), !7,
                ptr @mentioned, !DIExpression(), !5)
    #dbg_value({ ptr, ptr } zeroinitializer, !4, !DIExpression(), !5)
  store i32 %x, ptr %slot, !DIAssignID !7
  ret void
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
!6 = distinct !DIAssignID()
!7 = distinct !DIAssignID()
