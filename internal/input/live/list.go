package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ksim/ksim/internal/input/kueue"
)

// pageSize is kubectl's.
const pageSize = 500

var (
	errExpired   = errors.New("the list expired before its last page")
	errAbsent    = errors.New("the cluster does not serve")
	errForbidden = errors.New("this user may not list")
)

// lister makes one pass over a cluster.
type lister struct {
	*Cluster
	sink io.Writer
	// mayMix lets an expired list go on from a later moment.
	mayMix bool

	hasObjects bool
	warnings   []string
}

func (l *lister) warnf(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

func (l *lister) listAll(ctx context.Context) error {
	versions, err := l.groupVersions(ctx)
	if err != nil {
		return err
	}
	for _, k := range kinds {
		isAddOn := slices.ContainsFunc(addOns, func(a addOn) bool { return a.group == k.group })
		if isAddOn && len(versions[k.group]) == 0 {
			continue
		}
		err := l.listKind(ctx, k, versions[k.group])
		switch {
		case errors.Is(err, errAbsent), errors.Is(err, errForbidden):
			l.warnf("%v %s, so %s", err, k, k.lack)
		case err != nil:
			return fmt.Errorf("listing %s: %w", k, err)
		}
	}
	if !l.hasObjects {
		return errors.New("found no object; this user needs the right to list nodes, pods and more in all namespaces")
	}
	l.warnOfAddOns(versions)
	return nil
}

// warnOfAddOns gives all that are not installed one line, since the result is then true to the cluster.
func (l *lister) warnOfAddOns(versions map[string][]string) {
	if len(versions[kueue.Group]) > 0 {
		l.warnf("Kueue's Configuration is in a ConfigMap, which is not read, so its defaults apply; " +
			"save it as a file, and add that to import.paths")
	}
	var absent []string
	for _, a := range addOns {
		if len(versions[a.group]) == 0 {
			absent = append(absent, a.name)
		}
	}
	if len(absent) > 0 {
		l.warnf("the cluster lacks these add-ons, so the result has none of their objects: %s", strings.Join(absent, ", "))
	}
}

// groupVersions returns the versions of each API group, the preferred one first. Without it, a group that is absent
// would seem forbidden, since the server asks for rights before it looks for a path.
func (l *lister) groupVersions(ctx context.Context) (map[string][]string, error) {
	a, err := l.get(ctx, l.server.JoinPath("apis"), l.limits.first)
	switch {
	case err != nil:
		return nil, err
	case a.status == http.StatusForbidden:
		return nil, fmt.Errorf("%w to /apis, which anyone who is logged in may read; check the context's user", a.refusal())
	case a.status != http.StatusOK:
		return nil, fmt.Errorf("asking for /apis: %w", a.refusal())
	case a.Kind != "APIGroupList":
		return nil, errNotKubernetes
	}
	versions := map[string][]string{"": {"v1"}}
	for _, group := range a.Groups {
		for _, v := range slices.Insert(group.Versions, 0, group.PreferredVersion) {
			isName := len(validation.IsDNS1035Label(v.Version)) == 0 // It becomes part of a path.
			if isName && !slices.Contains(versions[group.Name], v.Version) {
				versions[group.Name] = append(versions[group.Name], v.Version)
			}
		}
	}
	return versions, nil
}

// listKind lists a kind in the first version that has it. Kueue's cohorts, for one, came later than its queues.
func (l *lister) listKind(ctx context.Context, k kind, versions []string) error {
	root := l.server.JoinPath("apis", k.group)
	if k.group == "" {
		root = l.server.JoinPath("api")
	}
	for _, version := range versions {
		if err := l.listPages(ctx, k, root.JoinPath(version, k.resource)); !errors.Is(err, errAbsent) {
			return err
		}
	}
	return errAbsent
}

// listPages passes on only whole pages, so that one which is asked for again doubles nothing.
func (l *lister) listPages(ctx context.Context, k kind, address *url.URL) error {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	isMixed := false
	for {
		address.RawQuery = query.Encode()
		a, err := l.get(ctx, address, l.limits.later)
		if err != nil {
			return err
		}
		isFirst := !query.Has("continue")
		next := a.Metadata.Continue
		switch {
		case a.status == http.StatusNotFound && isFirst:
			return errAbsent
		case a.status == http.StatusForbidden && isFirst:
			return errForbidden
		case a.status == http.StatusGone && (next == "" || !l.mayMix):
			return errExpired
		case a.status == http.StatusGone:
			// The refusal's token goes on after the last object that was sent, in the cluster as it now is.
			if !isMixed {
				l.warnf("the list of %s expired again, so its pages are of different moments, "+
					"and one that was replaced meanwhile may be missing, or there beside its replacement", k)
			}
			isMixed = true
		case a.status != http.StatusOK:
			return a.refusal()
		case !strings.HasSuffix(a.Kind, "List"):
			return errNotKubernetes
		case len(a.Items) > 0:
			l.hasObjects = true
			if _, err := l.sink.Write(a.body); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		}
		if next == query.Get("continue") {
			return errors.New("the server sends the same page again and again")
		}
		query.Set("continue", next)
	}
}
