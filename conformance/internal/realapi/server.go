// Package realapi runs a real kube-apiserver and etcd on loopback. The script install beside it gets the programs.
package realapi

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const loopback = "127.0.0.1"

// The programs that every Server runs.
const (
	Etcd      = "etcd"
	APIServer = "kube-apiserver"
)

// A Server is an API server and its store. Only what StartClient starts acts on its objects.
type Server struct {
	processes
	// Client has every right, and is never throttled.
	Client kubernetes.Interface
}

// New prepares to run the programs in bin, which write to dir. The context that cancel ends must be the one that
// they are started with. A program that ends by itself calls cancel with the end of its log.
func New(bin, dir string, cancel context.CancelCauseFunc) *Server {
	return &Server{processes: processes{bin: bin, dir: dir, cancel: cancel}}
}

// Start starts etcd and the API server, which gets the flags too, and waits until they serve.
func (s *Server) Start(ctx context.Context, flags ...string) error {
	cert := filepath.Join(s.dir, "cert.pem")
	key := filepath.Join(s.dir, "key.pem")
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

	if err := s.start(ctx, Etcd,
		"--data-dir="+filepath.Join(s.dir, "etcd"),
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
		"--client-cert-auth", "--trusted-ca-file="+cert, "--cert-file="+cert, "--key-file="+key,
		"--peer-client-cert-auth", "--peer-trusted-ca-file="+cert, "--peer-cert-file="+cert, "--peer-key-file="+key,
	); err != nil {
		return err
	}
	if err := s.start(ctx, APIServer, append([]string{
		"--bind-address=" + loopback, "--secure-port=" + apiPort,
		// The reconciler refuses to advertise a loopback address.
		"--advertise-address=" + loopback, "--endpoint-reconciler-type=none",
		"--etcd-servers=" + store, "--etcd-cafile=" + cert, "--etcd-certfile=" + cert, "--etcd-keyfile=" + key,
		"--tls-cert-file=" + cert, "--tls-private-key-file=" + key,
		"--client-ca-file=" + cert, "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer=" + url(apiPort),
		"--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--service-cluster-ip-range=10.0.0.0/24",
		// No controller runs that would make service accounts, or untaint new nodes.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	}, flags...)...); err != nil {
		return err
	}
	if err := s.connect(url(apiPort), cert, key); err != nil {
		return err
	}
	return s.awaitAPI(ctx)
}

// awaitAPI waits until the API server is ready, and has made the default namespace.
func (s *Server) awaitAPI(ctx context.Context) error {
	var notReady error
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		notReady = s.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		if notReady == nil {
			_, notReady = s.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		}
		return notReady == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server: %w", notReady)
	}
	return nil
}

// Kubeconfig is the path of a file that gives every right.
func (s *Server) Kubeconfig() string { return filepath.Join(s.dir, "kubeconfig") }

// connect writes the kubeconfig, and makes the Client of it.
func (s *Server) connect(server, cert, key string) error {
	const name = "admin"
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthority: cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificate: cert, ClientKey: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	if err := clientcmd.WriteToFile(kubeconfig, s.Kubeconfig()); err != nil {
		return err
	}
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	s.Client, err = kubernetes.NewForConfig(config)
	return err
}

// StartClient starts the scheduler or the controller manager, with default limits.
// Port 0 turns off its only listener, that for health and metrics.
func (s *Server) StartClient(ctx context.Context, program string, args ...string) error {
	args = append(args, "--kubeconfig="+s.Kubeconfig(), "--leader-elect=false", "--secure-port=0")
	return s.start(ctx, program, args...)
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
