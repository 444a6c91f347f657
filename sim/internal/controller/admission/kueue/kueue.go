// Package kueue is the admission policy kueue.
package kueue
