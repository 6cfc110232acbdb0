	.file	"kernels.cu"
	.text
#APP
	.pushsection .data.rel.ro,"aw"
.balign 8
__troika_kernels:
.weakref .Ltroika_function0, _Z7reversePf4Line
.weakref .Ltroika_tag0, _ZZ7reversePf4LineE12__troika_tag
.quad .Ltroika_function0, .Ltroika_tag0
.long 0, 0
.weakref .Ltroika_function1, _Z6add_upPKf
.weakref .Ltroika_tag1, _ZZ6add_upPKfE12__troika_tag
.quad .Ltroika_function1, .Ltroika_tag1
.long 1, 0
.quad 0
.popsection

	.section	.rodata.str1.1,"aMS",@progbits,1
.LC0:
	.string	"reverse"
#NO_APP
	.text
	.globl	_Z7reversePf4Line
	.type	_Z7reversePf4Line, @function
_Z7reversePf4Line:
	subq	$56, %rsp
	xorl	%eax, %eax
	movl	$2, %ecx
	movq	%rax, 40(%rsp)
	leaq	8(%rsp), %rax
	leaq	24(%rsp), %rdx
	movq	%rdi, 8(%rsp)
	leaq	_ZZ7reversePf4LineE12__troika_tag(%rip), %rdi
	movq	%rsi, (%rsp)
	leaq	.LC0(%rip), %rsi
	movq	%rax, 24(%rsp)
	movq	%rsp, %rax
	movq	%rax, 32(%rsp)
	call	troika_cuda_launch@PLT
	addq	$56, %rsp
	ret
	.size	_Z7reversePf4Line, .-_Z7reversePf4Line
	.section	.rodata.str1.1
.LC1:
	.string	"add_up"
	.text
	.globl	_Z6add_upPKf
	.type	_Z6add_upPKf, @function
_Z6add_upPKf:
	subq	$40, %rsp
	xorl	%eax, %eax
	movl	$1, %ecx
	movq	%rdi, 8(%rsp)
	leaq	16(%rsp), %rdx
	leaq	.LC1(%rip), %rsi
	movq	%rax, 24(%rsp)
	leaq	_ZZ6add_upPKfE12__troika_tag(%rip), %rdi
	leaq	8(%rsp), %rax
	movq	%rax, 16(%rsp)
	call	troika_cuda_launch@PLT
	addq	$40, %rsp
	ret
	.size	_Z6add_upPKf, .-_Z6add_upPKf
	.section	.rodata.str1.1
.LC2:
	.string	"right"
.LC3:
	.string	"wrong"
	.section	.text.startup,"ax",@progbits
	.globl	main
	.type	main, @function
main:
	pushq	%rbx
	movl	$512, %esi
	subq	$48, %rsp
	leaq	16(%rsp), %rdi
	movl	$3, 12(%rsp)
	call	troika_cudaMalloc@PLT
	xorl	%r9d, %r9d
	xorl	%ecx, %ecx
	leaq	12(%rsp), %rsi
	movl	$1, %r8d
	movl	$4, %edx
	leaq	factor(%rip), %rdi
	call	troika_cudaMemcpyToSymbolAsync@PLT
	movl	$67108865, %edx
	xorl	%r9d, %r9d
	xorl	%r8d, %r8d
	movl	$2147483649, %edi
	salq	$6, %rdx
	movl	$1, %ecx
	movl	$1, %esi
	addq	%rdi, %rdi
	movq	%rdx, 36(%rsp)
	movl	$1, 44(%rsp)
	movq	%rdi, 24(%rsp)
	movl	$1, 32(%rsp)
	call	troika_cuda_configure@PLT
	testl	%eax, %eax
	jne	.L6
	movl	$21, %esi
	movq	16(%rsp), %rdi
	salq	$30, %rsi
	call	_Z7reversePf4Line
.L6:
	movl	$33554433, %edx
	xorl	%r9d, %r9d
	xorl	%r8d, %r8d
	movl	$1, %ecx
	salq	$7, %rdx
	movl	$1, %esi
	movabsq	$4294967297, %rdi
	movl	$1, 44(%rsp)
	movq	%rdx, 36(%rsp)
	movq	%rdi, 24(%rsp)
	movl	$1, 32(%rsp)
	call	troika_cuda_configure@PLT
	testl	%eax, %eax
	jne	.L7
	movq	16(%rsp), %rdi
	call	_Z6add_upPKf
.L7:
	movq	16(%rsp), %rsi
	xorl	%r8d, %r8d
	leaq	24(%rsp), %rdi
	movl	$2, %ecx
	movl	$4, %edx
	call	troika_cudaMemcpyAsync@PLT
	xorl	%r9d, %r9d
	xorl	%ecx, %ecx
	leaq	36(%rsp), %rdi
	movl	$2, %r8d
	movl	$4, %edx
	leaq	total(%rip), %rsi
	call	troika_cudaMemcpyFromSymbolAsync@PLT
	movss	24(%rsp), %xmm0
	ucomiss	.LC4(%rip), %xmm0
	jp	.L8
	jne	.L8
	cmpl	$50688, 36(%rsp)
	je	.L10
.L8:
	xorl	%ebx, %ebx
	leaq	.LC3(%rip), %rdi
	jmp	.L11
.L10:
	call	troika_cudaGetLastError@PLT
	testl	%eax, %eax
	jne	.L8
	movb	$1, %bl
	leaq	.LC2(%rip), %rdi
.L11:
	call	puts@PLT
	xorl	$1, %ebx
	addq	$48, %rsp
	movzbl	%bl, %eax
	popq	%rbx
	ret
	.size	main, .-main
	.type	_ZL18__troika_cuda_loadv, @function
_ZL18__troika_cuda_loadv:
	leaq	_ZL13__troika_file(%rip), %rdi
	jmp	troika_cuda_register@PLT
	.size	_ZL18__troika_cuda_loadv, .-_ZL18__troika_cuda_loadv
	.section	.init_array.00101,"aw"
	.align 8
	.quad	_ZL18__troika_cuda_loadv
	.section	.text.exit,"ax",@progbits
	.type	_ZL20__troika_cuda_unloadv, @function
_ZL20__troika_cuda_unloadv:
	leaq	_ZL13__troika_file(%rip), %rdi
	jmp	troika_cuda_unregister@PLT
	.size	_ZL20__troika_cuda_unloadv, .-_ZL20__troika_cuda_unloadv
	.section	.fini_array.00101,"aw"
	.align 8
	.quad	_ZL20__troika_cuda_unloadv
	.section	.rodata.str1.1
.LC5:
	.ascii	"{\"troika-program\":1,\"ir\":[\"troika-ir 1\\nallow contract"
	.ascii	"\\nglobal factor: ptr<i32>\\nglobal total: ptr\\n\\nkernel r"
	.ascii	"everse.grid(groups_x: i64, groups_y: i64, groups_z: i64, ite"
	.ascii	"ms_x: i64, items_y: i64, items_z: i64, offset_x: i64, offset"
	.ascii	"_y: i64, offset_z: i64, rank: i64, shared_bytes: i64, out: p"
	.ascii	"tr, line.slope: f32, line.start: i16) at \\\"kernels.cu\\\":"
	.ascii	"12:16 {\\n    group for group_z in 0 .. groups_z {\\n       "
	.ascii	" group for group_y in 0 .. groups_y {\\n            group fo"
	.ascii	"r group_x in 0 .. groups_x {\\n                array tile: f"
	.ascii	"32[64] align 16 at 15:5\\n                item for item_z in"
	.ascii	" 0 .. items_z {\\n                    item for item_y in 0 ."
	.ascii	". items_y {\\n                        item for item_x in 0 ."
	.ascii	". items_x {\\n                            array line: u32[2]"
	.ascii	" align 4\\n                            line[]:f32 = line.slo"
	.ascii	"pe\\n                            line[2, align 4]:i16 = line"
	.ascii	".start\\n                            array line'2: u32[2] al"
	.ascii	"ign 4\\n                            line'2[]:f32 = line[]:f3"
	.ascii	"2\\n                            line'2[2, align 4]:i16 = lin"
	.ascii	"e[2, align 4]:i16\\n                            block return"
	.ascii	"'1 {\\n                                var out'2: ptr<f32> ="
	.ascii	" out\\n                                tile[i64(u32(item_id("
	.ascii	"0))@15:10)] = (f32(i32(line'2[2, align 4]:i16)) + (line'2[]:"
	.ascii	"f32 * f32((u32(group_id(0)) * 64 + u32(item_id(0))@15:70)@15"
	.ascii	":52)@15:51)@15:38)@15:25 at 15:5\\n                         "
	.ascii	"       block return'2 at 16:5 {\\n                          "
	.ascii	"          barrier -1\\n                                }\\n "
	.ascii	"                               out'2[i64((u32(group_id(0)) *"
	.ascii	" 64 + u32(item_id(0))@17:27)@17:9)] = tile@17:42[i64((63 - u"
	.ascii	"32(item_id(0))@17:52)@17:47)@17:42] at 17:5\\n              "
	.ascii	"              }\\n                        }\\n              "
	.ascii	"      }\\n                }\\n            }\\n        }\\n  "
	.ascii	"  }\\n}\\n\\nkernel add_up.grid(groups_x: i64, groups_y: i64"
	.ascii	", groups_z: i64, items_x: i64, items_y: i64, items_z: i64, o"
	.ascii	"ffset_x: i64, offset_y: i64, offset_z: i64, rank: i64, share"
	.ascii	"d_by"
	.ascii	"tes: i64, in: ptr) at \\\"kernels.cu\\\":20:16 {\\n    group"
	.ascii	" for group_z in 0 .. groups_z {\\n        group for group_y "
	.ascii	"in 0 .. groups_y {\\n            group for group_x in 0 .. g"
	.ascii	"roups_x {\\n                item for item_z in 0 .. items_z "
	.ascii	"{\\n                    item for item_y in 0 .. items_y {\\n"
	.ascii	"                        item for item_x in 0 .. items_x {\\n"
	.ascii	"                            block return'1 {\\n             "
	.ascii	"                   var in'2: ptr<f32> = in\\n               "
	.ascii	"                 var sum: i32 = (factor[] * i32(in'2[i64(u32"
	.ascii	"(item_id(0))@22:32)])@22:29)@22:15 at 22:5\\n               "
	.ascii	"                 var step: i32 = 16 at 23:10\\n             "
	.ascii	"                   block break at 23:5 {\\n                 "
	.ascii	"                   loop {\\n                                "
	.ascii	"        if !bool(step) at 23:25 {\\n                        "
	.ascii	"                    exit break\\n                           "
	.ascii	"             }\\n                                        let"
	.ascii	" argument = sum at 23:49\\n                                 "
	.ascii	"       let argument'2 = step at 23:49\\n                    "
	.ascii	"                    var result: i32 at 23:49\\n             "
	.ascii	"                           block return'2 at 23:49 {\\n     "
	.ascii	"                                       var mask: u32 = 42949"
	.ascii	"67295\\n                                            var x: i"
	.ascii	"32 = argument\\n                                            "
	.ascii	"var flipped: i32 = argument'2\\n                            "
	.ascii	"                var width: i32 = 32\\n                      "
	.ascii	"                      var result'2: i32\\n                  "
	.ascii	"                          block return'3 {\\n               "
	.ascii	"                                 var result'3: u32\\n       "
	.ascii	"                                         block return'4 {\\n"
	.ascii	"                                                    result'3"
	.ascii	" = u32(item_id(0)) + u32(item_count(0)) * (u32(item_id(1)) +"
	.ascii	" u32(item_count(1)) * u32(item_id(2)))\\n                   "
	.ascii	"                                 exit return'4\\n           "
	.ascii	"                                     }\\n              "
	.ascii	"                                  result'2 = i32(result'3 % "
	.ascii	"32)\\n                                                exit r"
	.ascii	"eturn'3\\n                                            }\\n  "
	.ascii	"                                          var lane: i32 = re"
	.ascii	"sult'2\\n                                            var oth"
	.ascii	"er: i32 = lane ^ flipped & 31\\n                            "
	.ascii	"                let argument'3 = mask\\n                    "
	.ascii	"                        let argument'4 = x\\n               "
	.ascii	"                             let argument'5 = select(other <"
	.ascii	"= (lane | width - 1), other, lane)\\n                       "
	.ascii	"                     var result'4: i32\\n                   "
	.ascii	"                         block return'5 {\\n                "
	.ascii	"                                var mask'2: u32 = argument'3"
	.ascii	"\\n                                                var x'2: "
	.ascii	"i32 = argument'4\\n                                         "
	.ascii	"       var lane'2: i32 = argument'5\\n                      "
	.ascii	"                          array value: i32[1] align 4\\n    "
	.ascii	"                                            value[] = x'2\\n"
	.ascii	"                                                array word: "
	.ascii	"u32[1] align 4\\n                                           "
	.ascii	"     word[] = 0\\n                                          "
	.ascii	"      word[] = bitcast(u32, value[])\\n                     "
	.ascii	"                           let argument'6 = mask'2\\n       "
	.ascii	"                                         let argument'7 = wo"
	.ascii	"rd[]\\n                                                let a"
	.ascii	"rgument'8 = lane'2\\n                                       "
	.ascii	"         var result'5: u32\\n                               "
	.ascii	"                 block return'6 {\\n                        "
	.ascii	"                            var mask'3: u32 = argument'6\\n "
	.ascii	"                                                   var x'3: "
	.ascii	"u32 = argument'7\\n                                         "
	.ascii	"           var lane'3: i32 = argument'8\\n                  "
	.ascii	"                                  let argument'9 = i64(mask'"
	.ascii	"3)\\n                                          "
	.ascii	"          let argument'10 = x'3\\n                          "
	.ascii	"                          let argument'11 = lane'3\\n       "
	.ascii	"                                             exchange exchan"
	.ascii	"ged = argument'9, argument'10, argument'11\\n               "
	.ascii	"                                     result'5 = exchanged\\n"
	.ascii	"                                                    exit ret"
	.ascii	"urn'6\\n                                                }\\n"
	.ascii	"                                                word[] = res"
	.ascii	"ult'5\\n                                                valu"
	.ascii	"e[] = bitcast(i32, word[])\\n                               "
	.ascii	"                 result'4 = value[]\\n                      "
	.ascii	"                          exit return'5\\n                  "
	.ascii	"                          }\\n                              "
	.ascii	"              result = result'4\\n                          "
	.ascii	"                  exit return'2\\n                          "
	.ascii	"              }\\n                                        su"
	.ascii	"m = sum + result at 23:42\\n                                "
	.ascii	"        step = step / 2 at 23:31\\n                         "
	.ascii	"           }\\n                                }\\n         "
	.ascii	"                       if (u32(item_id(0)) % 32 == 0)@24:9 a"
	.ascii	"t 24:5 {\\n                                    let argument'"
	.ascii	"12 = sum at 24:32\\n                                    var "
	.ascii	"result'6: i32 at 24:32\\n                                   "
	.ascii	" block return'7 at 24:32 {\\n                               "
	.ascii	"         var address: ptr = total\\n                        "
	.ascii	"                var x'4: i32 = argument'12\\n               "
	.ascii	"                         let address'2: ptr<i32> = address\\"
	.ascii	"n                                        let operand = x'4\\"
	.ascii	"n                                        atomic old = addres"
	.ascii	"s'2[] -> old + operand\\n                                   "
	.ascii	"     result'6 = old\\n                                      "
	.ascii	"  exit return'7\\n                                    }\\n  "
	.ascii	"                              } else { at 24:32\\n          "
	.ascii	"                      }\\n                          "
	.ascii	"  }\\n                        }\\n                    }\\n  "
	.ascii	"              }\\n            }\\n        }\\n    }\\n}\\n\""
	.ascii	"],\"kernels\":[{\"name\":\"reverse\",\"arguments\":[{\"name\""
	.ascii	":\"out\",\"kind\":\"buffer\",\"size_bytes\":8,\"parts\""
	.string	":[[0,\"[]f32\"]]},{\"name\":\"line\",\"kind\":\"value\",\"size_bytes\":8,\"parts\":[[0,\"\"],[4,\"\"]]}],\"items\":[0,0,0],\"shared_bytes\":256},{\"name\":\"add_up\",\"arguments\":[{\"name\":\"in\",\"kind\":\"buffer\",\"size_bytes\":8,\"parts\":[[0,\"[]f32\"]]}],\"items\":[0,0,0],\"shared_bytes\":0}]}"
	.section	.data.rel.ro.local,"aw"
	.align 32
	.type	_ZL13__troika_file, @object
	.size	_ZL13__troika_file, 48
_ZL13__troika_file:
	.long	1
	.zero	4
	.quad	.LC5
	.long	2
	.zero	4
	.quad	__troika_kernels
	.long	2
	.zero	4
	.quad	_ZL16__troika_symbols
	.section	.rodata.str1.1
.LC6:
	.string	"factor"
.LC7:
	.string	"i32"
.LC8:
	.string	"total"
	.section	.data.rel.ro.local
	.align 32
	.type	_ZL16__troika_symbols, @object
	.size	_ZL16__troika_symbols, 144
_ZL16__troika_symbols:
	.quad	.LC6
	.quad	.LC6
	.quad	.LC7
	.quad	factor
	.quad	4
	.long	0
	.zero	4
	.quad	.LC8
	.quad	.LC8
	.quad	.LC7
	.quad	total
	.quad	4
	.long	0
	.zero	4
	.quad	0
	.zero	40
	.local	_ZZ6add_upPKfE12__troika_tag
	.comm	_ZZ6add_upPKfE12__troika_tag,8,8
	.local	_ZZ7reversePf4LineE12__troika_tag
	.comm	_ZZ7reversePf4LineE12__troika_tag,8,8
	.globl	total
	.bss
	.align 4
	.type	total, @object
	.size	total, 4
total:
	.zero	4
	.globl	factor
	.align 4
	.type	factor, @object
	.size	factor, 4
factor:
	.zero	4
	.section	.rodata.cst4,"aM",@progbits,4
	.align 4
.LC4:
	.long	1124270080
	.hidden	__troika_kernels
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits
