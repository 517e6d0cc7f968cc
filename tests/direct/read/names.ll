; Writers: 14 19 22
; Globals with no name, which are numbered by kind, and names that need quoting.

@0 = global void ()* @4
@named = global i8 0
@1 = private constant i8 1
@2 = alias void (), void ()* @4

declare void @3()

define internal void @4() {
  call void @3()
  call void @2()
  call void @5()
  call void @"a \22b\22, c\0A"()
  ret void
}

define void @"a \22b\22, c\0A"() {
  call void @"\01\FF\C3\A9"()
  ret void
}

define void @5() {
  call void @4()
  ret void
}

define void @"\01\FF\C3\A9"() {
  ret void
}

@6 = global i8 2
@7 = ifunc void (), void ()* ()* @8

define void ()* @8() {
  ret void ()* @5
}
