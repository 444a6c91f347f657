// Package kueuecase has only tests. They replay whole runs of the real Kueue, which conformance/kueue records, as a user
// would run them: from a scenario and manifests.
package kueuecase
