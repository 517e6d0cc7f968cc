; Writers: 14
; LLVM 14's forms of asm goto and of an address with a range.

@table = constant { [3 x i8*] } zeroinitializer

define i8** @in_range() {
  ret i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @table,
                                   i32 0, inrange i32 0, i32 2)
}

define i32 @assembly_goto(i32 %x) {
  %a = callbr i32 asm "", "=r,r,i"(i32 %x, i8* blockaddress(@assembly_goto, %taken))
      to label %next [label %taken]
next:
  ret i32 %a
taken:
  ret i32 0
}
