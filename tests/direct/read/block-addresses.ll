; Writers: 14 14-opaque 19 22
; Addresses of blocks, taken by globals, by their function, and before and after it.

@labels = constant [3 x i8*] [i8* blockaddress(@jumps, %one), i8* blockaddress(@jumps, %two),
                              i8* blockaddress(@jumps, %one)]
@offset = constant i64 sub (i64 ptrtoint (i8* blockaddress(@jumps, %two) to i64),
                            i64 ptrtoint (i8* blockaddress(@jumps, %one) to i64))

define i8* @before() {
  ret i8* blockaddress(@jumps, %three)
}

define internal void @jumps(i8* %target) {
  indirectbr i8* %target, [label %one, label %two, label %one]
one:
  indirectbr i8* blockaddress(@jumps, %three), [label %three]
two:
  indirectbr i8* blockaddress(@jumps, %two), [label %two, label %three]
three:
  indirectbr i8* %target, []
four:
  ret void
}

define i8* @after(i1 %which) {
  %1 = select i1 %which, i8* blockaddress(@jumps, %three), i8* blockaddress(@jumps, %four)
  ret i8* %1
}
