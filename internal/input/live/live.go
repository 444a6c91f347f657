// Package live lists the objects of a running cluster, for package manifest to read as it would a dump.
//
// Kubeconfigs and credential plugins hold secrets, and a proxy may repeat a request in its answer.
// So no message quotes any of those, other than names, paths and the server's address.
//
// Follows "Kubernetes API Concepts" and the description of ListOptions.Continue in apimachinery, v1.37.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/ksim/ksim/internal/input"
)

// Options say which cluster to read. An empty name is chosen as kubectl would.
type Options struct {
	Kubeconfig, Context string
	// UserAgent names the program in the cluster's audit log.
	UserAgent string
	// Delayed is told why the import takes longer than it should.
	Delayed func(reason string)
}

// Cluster is a context of a kubeconfig. It serves one Read at a time.
type Cluster struct {
	Context string

	server  *url.URL
	client  *http.Client
	delayed func(reason string)
	limits  limits
}

// Open reads the kubeconfig, and does not yet connect. A mistake there is an *input.Error.
func Open(options Options) (*Cluster, error) {
	klog.SetLogger(logr.Discard()) // client-go logs what a credential plugin printed, if that cannot be decoded.
	name, config, err := loadContext(options.Kubeconfig, options.Context)
	if err != nil {
		return nil, err
	}
	config.UserAgent = options.UserAgent
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return watchdog{next} })
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, input.Errorf("context %q of the kubeconfig: %v", name, err)
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, input.Errorf("context %q of the kubeconfig: its server is not a valid URL", name)
	}
	server.Path = cmp.Or(server.Path, "/")
	client := &http.Client{
		Transport: transport,
		// The transport would send the credentials to wherever a redirect leads.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Cluster{Context: name, server: server, client: client, delayed: options.Delayed, limits: defaultLimits}, nil
}

// mostPasses bounds how often the cluster is read from the start.
const mostPasses = 3

// A Consumer reads the pages of all lists, as JSON documents one after another. Once they have ended without an
// error, lacks returns warnings of what the result lacks.
type Consumer func(pages io.Reader, lacks func() []string) error

// Read lists the cluster for consume, and fetches a page only once the one before it has been read.
// If a list expires, the pages end in an error, and consume is called again. It must then forget what it has read.
func (c *Cluster) Read(ctx context.Context, consume Consumer) error {
	defer c.client.CloseIdleConnections()
	for pass := 1; ; pass++ {
		// A list that expires twice is likely to do so every time, and then pages of two moments are better than none.
		err := c.readOnce(ctx, consume, pass > 1)
		if !errors.Is(err, errExpired) || pass == mostPasses {
			return err
		}
		c.delayed(fmt.Sprintf("%v; reading the cluster again", err))
	}
}

func (c *Cluster) readOnce(ctx context.Context, consume Consumer, mayMix bool) error {
	listing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	pages, sink := io.Pipe()
	// Nothing waits for the lister after an interrupt, since it may be stuck in a credential plugin.
	context.AfterFunc(listing, func() { sink.CloseWithError(context.Cause(listing)) })

	l := &lister{Cluster: c, sink: sink, mayMix: mayMix}
	go func() {
		if err := l.listAll(listing); err != nil {
			stop(fmt.Errorf("context %q at %s: %w", c.Context, c.server.Host, err))
			return
		}
		sink.Close()
	}()
	err := consume(pages, func() []string { return l.warnings })
	// The reason why the pages were cut short comes before what consume made of that.
	return cmp.Or(ctx.Err(), context.Cause(listing), err)
}
