package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const loopback = "127.0.0.1"

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	scheduler         = "kube-scheduler"
	controllerManager = "kube-controller-manager"
)

// A cluster is a real control plane with no kubelets.
type cluster struct {
	processes
	client kubernetes.Interface
	seen   *observer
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
	c := &cluster{processes: processes{bin: bin, dir: dir, cancel: cancel}}
	defer c.stop()

	err = c.setUp(ctx)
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

func (c *cluster) setUp(ctx context.Context) (err error) {
	if err := c.startAPI(ctx); err != nil {
		return err
	}
	c.seen, err = startObserver(ctx, c.client, c.cancel)
	if err != nil {
		return err
	}
	return inParallel(ctx, nodes, func(ctx context.Context, i int) error {
		_, err := c.client.CoreV1().Nodes().Create(ctx, newNode(i), metav1.CreateOptions{})
		return err
	})
}

// startAPI starts etcd and the API server, and waits until they serve.
func (c *cluster) startAPI(ctx context.Context) error {
	cert := filepath.Join(c.dir, "cert.pem")
	key := filepath.Join(c.dir, "key.pem")
	if err := writeKeys(cert, key); err != nil {
		return err
	}
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	url := func(port string) string { return "https://" + net.JoinHostPort(loopback, port) }
	store := url(ports[0])
	peer := url(ports[1])
	apiPort := ports[2]

	if err := c.start(ctx, etcd,
		"--data-dir="+filepath.Join(c.dir, "etcd"),
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
		"--client-cert-auth", "--trusted-ca-file="+cert, "--cert-file="+cert, "--key-file="+key,
		"--peer-client-cert-auth", "--peer-trusted-ca-file="+cert, "--peer-cert-file="+cert, "--peer-key-file="+key,
	); err != nil {
		return err
	}
	if err := c.start(ctx, apiServer,
		"--bind-address="+loopback, "--secure-port="+apiPort,
		// The reconciler refuses to advertise a loopback address.
		"--advertise-address="+loopback, "--endpoint-reconciler-type=none",
		"--etcd-servers="+store, "--etcd-cafile="+cert, "--etcd-certfile="+cert, "--etcd-keyfile="+key,
		"--tls-cert-file="+cert, "--tls-private-key-file="+key,
		"--client-ca-file="+cert, "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer="+url(apiPort),
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-cluster-ip-range=10.0.0.0/24",
		// No controller runs that would make service accounts, or untaint new nodes.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	); err != nil {
		return err
	}
	if err := c.connect(url(apiPort), cert, key); err != nil {
		return err
	}
	return c.awaitAPI(ctx)
}

// awaitAPI waits until the API server is ready, and has made the namespace.
func (c *cluster) awaitAPI(ctx context.Context) error {
	var notReady error
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		notReady = c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		if notReady == nil {
			_, notReady = c.client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
		}
		return notReady == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server: %w", notReady)
	}
	return nil
}

func (c *cluster) kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

// connect writes the kubeconfig, and makes a client of it that is never throttled.
func (c *cluster) connect(server, cert, key string) error {
	const name = "validate"
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthority: cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificate: cert, ClientKey: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	if err := clientcmd.WriteToFile(kubeconfig, c.kubeconfig()); err != nil {
		return err
	}
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	c.client, err = kubernetes.NewForConfig(config)
	return err
}

// startClient starts the scheduler or the controller manager, with default limits.
// Port 0 turns off its only listener, that for health and metrics.
func (c *cluster) startClient(ctx context.Context, program string, args ...string) error {
	args = append(args, "--kubeconfig="+c.kubeconfig(), "--leader-elect=false", "--secure-port=0")
	return c.start(ctx, program, args...)
}

// freePorts returns n different ports that nothing listens on.
func freePorts(n int) ([]string, error) {
	var ports []string
	for range n {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// programVersions asks each program for its version, and lists the answers.
func programVersions(ctx context.Context, bin string) (string, error) {
	var versions []string
	for _, program := range []string{etcd, apiServer, scheduler, controllerManager} {
		out, err := command(ctx, bin, program, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%s --version: %w", program, err)
		}
		line, _, _ := strings.Cut(string(out), "\n")
		versions = append(versions, program+" "+line[strings.LastIndex(line, " ")+1:])
	}
	return strings.Join(versions, ", "), nil
}
