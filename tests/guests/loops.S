/* Code for forged captures to claim that they ran: one E atom goes once round either loop. */
/* build: -nostdlib -static -Wl,--build-id */
	.globl _start, three, five, _ZN5outer5innerEi
	.type three, %function
	.type five, %function
	.type _ZN5outer5innerEi, %function
_start:
three:	nop
	nop
	b three
	.size three, . - three

five:	nop
	nop
	nop
	nop
	b five
	.size five, . - five

/* outer::inner(int) falls through into a function that only this file's full symbol table names. */
_ZN5outer5innerEi:
	nop
	.size _ZN5outer5innerEi, . - _ZN5outer5innerEi
	.type private, %function
private:
	nop
	b _ZN5outer5innerEi
	.size private, . - private
