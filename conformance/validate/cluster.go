package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/conformance/internal/realapi"
)

const (
	scheduler         = "kube-scheduler"
	controllerManager = "kube-controller-manager"
)

// A cluster is a real control plane with no kubelets.
type cluster struct {
	*realapi.Server
	seen *observer
}

// observe runs the experiment, with n objects a workload, on a control plane of its
// own: no backlog and no empty token bucket carries over from another.
func (e experiment) observe(ctx context.Context, bin string, n int) (history, error) {
	dir, err := os.MkdirTemp("", "ksim-validate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, release := context.WithTimeoutCause(ctx, patience, fmt.Errorf("not done after %s", patience))
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	c := &cluster{Server: realapi.New(bin, dir, cancel)}
	defer c.Stop()

	err = c.setUp(ctx, cancel)
	if err == nil {
		err = e.drive(ctx, c, n)
	}
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			err = fmt.Errorf("%w: %w", err, cause)
		}
		return nil, err
	}
	return c.seen.history(), nil
}

func (c *cluster) setUp(ctx context.Context, cancel context.CancelCauseFunc) (err error) {
	if err := c.Start(ctx); err != nil {
		return err
	}
	c.seen, err = startObserver(ctx, c.Client, cancel)
	if err != nil {
		return err
	}
	return inParallel(ctx, nodes, func(ctx context.Context, i int) error {
		_, err := c.Client.CoreV1().Nodes().Create(ctx, newNode(i), metav1.CreateOptions{})
		return err
	})
}

// programVersions asks each program for its version, and lists the answers.
func programVersions(ctx context.Context, bin string) (string, error) {
	var versions []string
	for _, program := range []string{realapi.Etcd, realapi.APIServer, scheduler, controllerManager} {
		out, err := realapi.Command(ctx, bin, program, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%s --version: %w", program, err)
		}
		line, _, _ := strings.Cut(string(out), "\n")
		versions = append(versions, program+" "+line[strings.LastIndex(line, " ")+1:])
	}
	return strings.Join(versions, ", "), nil
}
