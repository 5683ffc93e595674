package huge

import "syscall"

// advise asks for huge pages. A refusal costs only speed.
func advise(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
