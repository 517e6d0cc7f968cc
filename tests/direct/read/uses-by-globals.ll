; Writers: 14 14-opaque 19 22
; Functions that globals and other functions' headers name.

@plain = global void ()* @named
@twice = global [3 x void ()*] [void ()* @named, void ()* null, void ()* @named]
@equal = global [3 x void ()*] [void ()* @named, void ()* null, void ()* @named]
@itself = global { i8*, void ()* } { i8* bitcast ({ i8*, void ()* }* @itself to i8*),
                                     void ()* @named }
@llvm.used = appending global [1 x i8*] [i8* bitcast (void ()* @kept to i8*)],
    section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }]
    [{ i32, void ()*, i8* } { i32 65535, void ()* @kept, i8* null }]

@alias = alias void (), void ()* @named
@alias_of_alias = internal alias void (), void ()* @alias
@alias_of_cast = alias i8, i8* bitcast (void ()* @named to i8*)
@alias_inside = alias i8, i8* getelementptr (i8, i8* bitcast (void ()* @kept to i8*), i64 4)
@chosen = ifunc void (), void ()* ()* @resolver

$group = comdat any

define void @named() {
  call void @alias_of_alias()
  call void @chosen()
  ret void
}

define private void @kept() {
  ret void
}

define internal void ()* @resolver() {
  ret void ()* @kept
}

define linkonce_odr i32 @group(...) comdat prefix i32 (...)* @group prologue i32 (...)* @group
    personality i32 (...)* @group {
  ret i32 0
}

define weak void @only_personality() personality i8* bitcast (i32 (...)* @group to i8*) {
  ret void
}

define weak_odr void @only_prefix() prefix [2 x void ()*] [void ()* @only_prefix, void ()* @named] {
  ret void
}

define available_externally void @only_prologue()
    prologue i64 ptrtoint (void ()* @only_prologue to i64) {
  call void @only_prologue()
  ret void
}
