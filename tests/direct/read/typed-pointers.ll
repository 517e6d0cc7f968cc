; Writers: 14
; Casts and zero offsets that vanish with typed pointers, and constants that then become equal.

%record = type { [2 x i32], i8 }

@text = constant [3 x i8] c"hi\00"
@record = global %record zeroinitializer
@as_bytes = global [1 x i8*] [i8* bitcast (void ()* @f to i8*)]
@as_words = global [1 x i32*] [i32* bitcast (void ()* @f to i32*)]
@as_itself = global [1 x void ()*] [void ()* @f]
@first = global { i8*, void ()* } {
    i8* getelementptr ([3 x i8], [3 x i8]* @text, i64 0, i64 0), void ()* @g }
@whole = global { [3 x i8]*, void ()* } { [3 x i8]* @text, void ()* @g }
@null_bytes = global { i8*, void ()* } { i8* null, void ()* @g }
@null_words = global { i32*, void ()* } { i32* null, void ()* @g }

declare void @take(...)

define void @f() {
  call void (...) @take(i8* bitcast (void ()* @f to i8*), i16* bitcast (void ()* @f to i16*))
  call void (...) @take(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 0))
  call void (...) @take(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 1))
  store i32 1, i32* getelementptr (%record, %record* @record, i32 0, i32 0, i32 0)
  store i8 1, i8* getelementptr (%record, %record* @record, i32 0, i32 1)
  store i8 1, i8* bitcast (%record* @record to i8*)
  ret void
}

define internal void @g() {
  call void (...) @take([1 x i16*] [i16* bitcast (void ()* @f to i16*)])
  call void (...) @take(i8* getelementptr (i8, i8* bitcast (void ()* @g to i8*), i64 1))
  call void (...) @take(i8* getelementptr (%record, %record* bitcast (void ()* @g to %record*),
                                           i32 0, i32 1))
  call void (...) @take(i8 addrspace(1)* addrspacecast (
      i8* bitcast (void ()* @g to i8*) to i8 addrspace(1)*))
  call void (...) @take(i16 addrspace(1)* addrspacecast (
      i16* bitcast (void ()* @g to i16*) to i16 addrspace(1)*))
  ret void
}

; These two types become one, so the call no longer has a mismatched type.
define void @takes_bytes(i8* %p) {
  call void bitcast (void (i8*)* @takes_bytes to void (i32*)*)(i32* null)
  ret void
}
