; Writers: 14
; LLVM 14's form of asm goto, whose targets are arguments too.

define i32 @assembly_goto(i32 %x) {
  %a = callbr i32 asm "", "=r,r,i"(i32 %x, i8* blockaddress(@assembly_goto, %taken))
      to label %next [label %taken]
next:
  ret i32 %a
taken:
  ret i32 0
}
