; Writers: 14 19 22
; A module that defines no function.

@pointer = global void ()* @declared

declare void @declared()
