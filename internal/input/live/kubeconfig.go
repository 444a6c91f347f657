package live

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // It is the one auth-provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/ksim/ksim/internal/input"
)

// loadContext picks a context by kubectl's rules. Unlike kubectl, it never falls back on a server that no file names.
func loadContext(kubeconfig, context string) (name string, config *rest.Config, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil // They would write to ~/.kube.
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	merged, err := rules.Load()
	if err != nil {
		return "", nil, whyNotLoaded(rules.GetLoadingPrecedence(), err)
	}
	name = cmp.Or(context, merged.CurrentContext)
	if problem := checkContext(merged, name); problem != nil {
		return "", nil, problem.In(files)
	}
	config, err = clientcmd.NewNonInteractiveClientConfig(*merged, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return "", nil, input.Errorf("context %q: %v", name, err).In(files)
	}
	return name, config, nil
}

var lineNumber = regexp.MustCompile(`yaml: line (\d+):`)

// whyNotLoaded stands in for client-go's error, which may quote the file with its keys and tokens.
func whyNotLoaded(files []string, err error) error {
	all := strings.Join(files, ", ")
	if errors.Is(err, fs.ErrNotExist) {
		return input.Errorf("there is no such kubeconfig").In(all)
	}
	for _, file := range files {
		_, err := clientcmd.LoadFromFile(file)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
			return input.Errorf("cannot read this kubeconfig: %v", unreadable.Err).In(file)
		}
		invalid := input.Errorf("this is not a valid kubeconfig; kubectl config view says why").In(file)
		if line := lineNumber.FindStringSubmatch(err.Error()); line != nil {
			invalid.Line, _ = strconv.Atoi(line[1]) // The pattern has found a number.
			invalid.Problem = "this kubeconfig is not valid YAML"
		}
		return invalid
	}
	return input.Errorf("cannot merge these kubeconfigs; kubectl config view says why").In(all)
}

func checkContext(config *api.Config, name string) *input.Error {
	names := slices.Sorted(maps.Keys(config.Contexts))
	context := config.Contexts[name]
	switch {
	case len(names) == 0:
		return input.Errorf("found no kubeconfig with a context; name one with --kubeconfig or $KUBECONFIG")
	case name == "":
		return input.Errorf("there is no current-context; choose with --context from %s", strings.Join(names, ", "))
	case context == nil:
		return input.Errorf("there is no context %q; choose with --context from %s", name, strings.Join(names, ", "))
	}
	cluster := config.Clusters[context.Cluster]
	switch {
	case cluster == nil || cluster.Server == "":
		return input.Errorf("context %q names the cluster %q, which has no server", name, context.Cluster)
	// The errors of client-go for these two would quote any password in the URL.
	case !isURL(cluster.Server, "http", "https") && !isHostAndPort(cluster.Server):
		return input.Errorf("the server of cluster %q must be a URL such as https://host:6443", context.Cluster)
	case cluster.ProxyURL != "" && !isURL(cluster.ProxyURL, "http", "https", "socks5"):
		return input.Errorf("the proxy-url of cluster %q must be an http, https or socks5 URL", context.Cluster)
	}
	return nil
}

func isURL(text string, schemes ...string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && slices.Contains(schemes, parsed.Scheme)
}

func isHostAndPort(text string) bool {
	return !strings.Contains(strings.TrimSuffix(text, "/"), "/") && isURL("https://"+text, "https")
}
