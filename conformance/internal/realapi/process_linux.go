package realapi

import "syscall"

// childAttributes leaves Ctrl-C to this program, and has the kernel kill a child
// if this program dies with no chance to.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
