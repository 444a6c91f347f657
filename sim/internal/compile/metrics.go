package compile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// checkMetrics checks the metrics that the scenario names, and notes those of imported controllers.
func (c *compiler) checkMetrics() error {
	sc := c.Scenario
	known := catalog.Names(c.Work.Reported())
	var errs []error
	for i, e := range sc.Expect {
		if strings.HasPrefix(e.Metric, catalog.PluginPrefix) {
			continue // The plugins are not made yet.
		}
		metric, err := c.findMetric(e.Metric, known)
		if err == nil {
			err = checkComparison(e, metric)
		}
		if err != nil {
			errs = append(errs, sc.Errorf([]string{"expect", strconv.Itoa(i)}, "%v", err))
		}
	}
	if sc.Import != nil {
		for i, name := range sc.Import.Metrics {
			if _, err := c.findMetric(name, known); err != nil {
				errs = append(errs, sc.Errorf([]string{"import", "metrics", strconv.Itoa(i)}, "%v", err))
			}
		}
	}
	return errors.Join(errs...)
}

// CheckPluginMetrics checks the expectations that name a plugin's metric, given those that the run's plugins add.
func CheckPluginMetrics(sc *scenario.Scenario, added []catalog.Named) error {
	var names []string
	for _, m := range added {
		names = append(names, m.FullName)
	}
	var errs []error
	for i, e := range sc.Expect {
		var err error
		if at := slices.Index(names, e.Metric); at >= 0 {
			err = checkComparison(e, added[at])
		} else if strings.HasPrefix(e.Metric, catalog.PluginPrefix) {
			hint := "; no plugin of this run adds one"
			if len(names) > 0 {
				hint = input.Choices(e.Metric, names)
			}
			err = fmt.Errorf("there is no metric %q%s", e.Metric, hint)
		}
		if err != nil {
			errs = append(errs, sc.Errorf([]string{"expect", strconv.Itoa(i)}, "%v", err))
		}
	}
	return errors.Join(errs...)
}

func (c *compiler) findMetric(name string, known []catalog.Named) (catalog.Named, error) {
	isIt := func(m catalog.Named) bool { return m.FullName == name }
	if controller, ok := catalog.ControllerOf(name); ok && c.imports != nil {
		w, err := c.imports.Find(controller)
		if err != nil {
			return catalog.Named{}, err
		}
		known = catalog.OfWorkload(controller, int(w.ID))
		if i := slices.IndexFunc(known, isIt); i >= 0 && !slices.ContainsFunc(c.NamedMetrics, isIt) {
			c.NamedMetrics = append(c.NamedMetrics, known[i])
		}
	}
	var names []string
	for _, m := range known {
		if isIt(m) {
			return m, nil
		}
		names = append(names, m.FullName)
	}
	return catalog.Named{}, fmt.Errorf("there is no metric %q%s", name, input.Suggest(name, names))
}

func checkComparison(e scenario.Expectation, metric catalog.Named) error {
	causes := []string{catalog.NoBottleneck}
	for cause := range record.NumCauses {
		causes = append(causes, cause.String())
	}
	switch {
	case metric.IsText && !e.IsText():
		return fmt.Errorf(`%s is a text, so compare it with one in quotes, such as "none"`, e.Metric)
	case !metric.IsText && e.IsText():
		return fmt.Errorf("%s is a number, so compare it with one", e.Metric)
	case e.IsText() && !slices.Contains(causes, e.Text()):
		return fmt.Errorf("there is no cause %q%s", e.Text(), input.Choices(e.Text(), causes))
	}
	return nil
}
