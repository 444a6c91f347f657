//go:build !linux

package realapi

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
