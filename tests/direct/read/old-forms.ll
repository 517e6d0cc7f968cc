; Writers: 14
; LLVM 14's form of an address with a range.

@table = constant { [3 x i8*] } zeroinitializer

define i8** @in_range() {
  ret i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @table,
                                   i32 0, inrange i32 0, i32 2)
}
