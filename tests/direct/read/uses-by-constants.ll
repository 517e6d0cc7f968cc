; Writers: 14 14-opaque 19 22
; A constant exists once, so it is one use however many functions and globals hold it.

%pair = type { void ()*, void ()* }
%twin = type { void ()*, void ()* }

@global_too = global %pair { void ()* @a, void ()* @b }
@nested = global [2 x %pair] [%pair { void ()* @a, void ()* @a },
                              %pair { void ()* @a, void ()* @a }]
@distance = global i32 trunc (i64 sub (i64 ptrtoint (void ()* @a to i64),
                                       i64 ptrtoint (i32* @distance to i64)) to i32)

declare void @take(...)

define void @a() {
  call void (...) @take(%pair { void ()* @a, void ()* @b }, %twin { void ()* @a, void ()* @b })
  call void (...) @take(%pair { void ()* @b, void ()* @a }, i64 ptrtoint (void ()* @a to i64))
  call void (...) @take([2 x %pair]* @nested, <2 x void ()*> <void ()* @a, void ()* @a>)
  call void (...) @take({ i32, void ()* } { i32 1, void ()* @c })
  ret void
}

define internal void @b() {
  call void (...) @take(i32 5, i32 5, i32 5, double 1.0)
  call void (...) @take({ i32, void ()* } { i32 1, void ()* @c })
  call void (...) @take({ i32, void ()* } { i32 2, void ()* @c })
  call void (...) @take(%pair { void ()* @b, void ()* @a }, %pair { void ()* @b, void ()* @a })
  call void (...) @take({ double, void ()* } { double 1.0, void ()* @c })
  call void (...) @take({ [2 x i8], void ()* } { [2 x i8] c"ab", void ()* @c })
  call void (...) @take(i64 add (i64 ptrtoint (void ()* @c to i64), i64 1))
  ret void
}

define internal void @c() {
  call void (...) @take({ double, void ()* } { double 1.0, void ()* @c })
  call void (...) @take({ double, void ()* } { double 2.0, void ()* @c })
  call void (...) @take({ [2 x i8], void ()* } { [2 x i8] c"ab", void ()* @c })
  call void (...) @take({ [2 x i8], void ()* } { [2 x i8] c"ac", void ()* @c })
  call void (...) @take(i64 add nuw (i64 ptrtoint (void ()* @c to i64), i64 1))
  call void (...) @take(i32 ptrtoint (void ()* @c to i32))
  call void (...) @take(void () addrspace(1)* addrspacecast (void ()* @c to void () addrspace(1)*))
  ret void
unreachable:
  call void @c()
  call void (...) @take([1 x void ()*] [void ()* @c])
  ret void
}
